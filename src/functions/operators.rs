//! Rust's operators on arrays. They panic at the caller's line where the function would fail.

use std::ops;

use crate::array::{Array, Operand};
use crate::error::Result;

#[track_caller]
fn or_panic(result: Result<Array>) -> Array {
    match result {
        Ok(array) => array,
        Err(error) => panic!("{error}"),
    }
}

macro_rules! binary {
    ($($operator:ident::$method:ident, $assign:ident::$assign_method:ident => $function:ident;)+) => {$(
        binary!(@impl $operator::$method => $function:
            [T: Into<Operand>] Array, T; [T: Into<Operand>] &Array, T;
            [] f64, Array; [] f64, &Array; [] i64, Array; [] i64, &Array;
            [] Operand, Array; [] Operand, &Array;);

        impl<T: Into<Operand>> ops::$assign<T> for Array {
            #[track_caller]
            fn $assign_method(&mut self, other: T) { *self = or_panic(super::$function(&*self, other)); }
        }
    )+};
    (@impl $operator:ident::$method:ident => $function:ident: $([$($generics:tt)*] $left:ty, $right:ty;)+) => {$(
        impl<$($generics)*> ops::$operator<$right> for $left {
            type Output = Array;

            #[track_caller]
            fn $method(self, other: $right) -> Array { or_panic(super::$function(self, other)) }
        }
    )+};
}

binary! {
    Add::add, AddAssign::add_assign => add;
    Sub::sub, SubAssign::sub_assign => subtract;
    Mul::mul, MulAssign::mul_assign => multiply;
    Div::div, DivAssign::div_assign => divide;
    Rem::rem, RemAssign::rem_assign => remainder;
    BitAnd::bitand, BitAndAssign::bitand_assign => bitwise_and;
    BitOr::bitor, BitOrAssign::bitor_assign => bitwise_or;
    BitXor::bitxor, BitXorAssign::bitxor_assign => bitwise_xor;
    Shl::shl, ShlAssign::shl_assign => bitwise_left_shift;
    Shr::shr, ShrAssign::shr_assign => bitwise_right_shift;
}

macro_rules! unary {
    ($($operator:ident::$method:ident for $operand:ty => $function:ident;)+) => {$(
        impl ops::$operator for $operand {
            type Output = Array;

            #[track_caller]
            fn $method(self) -> Array { or_panic(super::$function(&self)) }
        }
    )+};
}

unary! {
    Neg::neg for Array => negative;
    Neg::neg for &Array => negative;
    Not::not for Array => bitwise_invert;
    Not::not for &Array => bitwise_invert;
}
