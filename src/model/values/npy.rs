//! NumPy's `.npy` format: a header that is a Python literal, and then the array's memory.

use std::borrow::Cow;

use bytes::Bytes;

use crate::error::{Result, ensure, error};
use crate::model::show::join;
use crate::proto::TensorProto;
use crate::proto::format::{Class, Format};
use crate::proto::items::{Items, Scalar, count_items, pack};
use crate::proto::whole::{check_message_length, reserve};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The longest header that is read. NumPy's own limit is lower.
const MAX_HEADER: usize = 1 << 16;
/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;

pub(super) fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// NumPy's letter for a type, if it has the type.
fn letter(format: &'static Format) -> Option<char> {
    match format.class {
        _ if format.widened() != format => None,
        Class::Bool => Some('b'),
        Class::Signed => Some('i'),
        Class::Unsigned => Some('u'),
        Class::Float => Some('f'),
        Class::Complex => Some('c'),
        Class::Text => Some('U'),
        Class::Minifloat(..) => None,
    }
}

struct Header {
    format: &'static Format,
    letter: char,
    /// The bytes of one item.
    width: usize,
    big_endian: bool,
    fortran_order: bool,
    dims: Vec<i64>,
}

impl Header {
    fn parse(text: &str) -> Result<Self> {
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let after = |key: &str| {
            let found = text.split_once(&format!("'{key}':"));
            found.map(|(_, rest)| rest).ok_or_else(|| error!(Model, "its header has no {key}"))
        };
        let between = |key: &str, open: char, close: char| {
            let inner = after(key)?.strip_prefix(open).and_then(|rest| rest.split_once(close));
            inner
                .map(|(inner, _)| inner)
                .ok_or_else(|| error!(Model, "its header's {key} is malformed"))
        };
        ensure!(!after("descr")?.starts_with('['), Model, "it holds records, which no tensor can");
        let descr = between("descr", '\'', '\'')?;
        let mut code = descr.trim_start_matches(['<', '>', '|', '=']).chars();
        let (letter, size) =
            (code.next().unwrap_or_default(), code.as_str().parse::<u32>().unwrap_or(0));
        ensure!(
            letter != 'O',
            Model,
            "it holds pickled Python objects; save it with a plain dtype"
        );
        let width = size as usize * if letter == 'U' { 4 } else { 1 };
        let is_match = |format: &&'static Format| match format.class {
            Class::Text => matches!(letter, 'U' | 'S'),
            _ => self::letter(format) == Some(letter) && format.bits == 8 * width,
        };
        let format = Format::all().find(is_match).filter(|_| width > 0);
        // Python 2 wrote long integers with a suffix.
        let sizes = between("shape", '(', ')')?
            .split_terminator(',')
            .map(|size| size.trim_end_matches('L').parse());
        let order = after("fortran_order")?;
        ensure!(
            order.starts_with("True") || order.starts_with("False"),
            Model,
            "its header's order is malformed"
        );
        Ok(Self {
            format: format
                .ok_or_else(|| error!(Model, "ONNX has no type for the dtype {descr:?}"))?,
            letter,
            width,
            big_endian: descr.starts_with('>')
                || cfg!(target_endian = "big") && !descr.starts_with('<'),
            fortran_order: order.starts_with("True"),
            dims: sizes
                .collect::<Result<_, _>>()
                .map_err(|_| error!(Model, "its header's shape is malformed"))?,
        })
    }
}

/// The header's text, and where the data starts.
fn split(bytes: &[u8]) -> Result<(Cow<'_, str>, usize)> {
    ensure!(!bytes.is_empty(), Model, "it is empty");
    ensure!(is_npy(bytes), Model, "it does not start as one");
    let (start, length) = match bytes[MAGIC.len()..] {
        [1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]) as usize),
        [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        [version @ (0 | 4..), ..] => {
            return Err(error!(Model, "its version, {version}, is unknown"));
        }
        _ => return Err(error!(Model, "it ends within its header")),
    };
    ensure!(length <= MAX_HEADER, Model, "its header exceeds the limit of {MAX_HEADER} bytes");
    let header = bytes
        .get(start..start + length)
        .ok_or_else(|| error!(Model, "it ends within its header"))?;
    Ok((String::from_utf8_lossy(header), start + length))
}

pub(super) fn decode(bytes: &Bytes) -> Result<TensorProto> {
    read(bytes).map_err(|error| error.context("not a usable .npy file, or a truncated one"))
}

fn read(bytes: &Bytes) -> Result<TensorProto> {
    let (text, start) = split(bytes)?;
    let (header, mut data) = (Header::parse(&text)?, bytes.slice(start..));
    let Header { format, width, ref dims, .. } = header;
    let (needed, found) = (count_items(dims)? as u128 * width as u128, data.len());
    let name = format.name;
    ensure!(
        needed == found as u128,
        Model,
        "{name}{dims:?} needs {needed} bytes, but it has {found}"
    );
    if header.fortran_order {
        data = to_row_major(&data, dims, width).into();
    }
    if header.big_endian && header.letter != 'S' {
        let word = match header.letter {
            'U' => 4,
            'c' => width / 2,
            _ => width,
        };
        let mut swapped = Vec::from(data);
        swapped.chunks_exact_mut(word).for_each(<[u8]>::reverse);
        data = swapped.into();
    }
    let texts = data.chunks_exact(width).take_while(|_| format.class == Class::Text);
    let string_data = texts.map(|item| read_text(item, header.letter)).collect::<Result<_>>()?;
    Ok(TensorProto { string_data, ..format.tensor(dims, data) })
}

fn to_row_major(data: &[u8], dims: &[i64], width: usize) -> Vec<u8> {
    if data.is_empty() {
        return Vec::new();
    }
    let mut reversed: Vec<_> = dims.iter().rev().map(|&size| size as usize).collect();
    reversed.push(width);
    let stored = ndarray::ArrayViewD::from_shape(reversed, data).expect("the length is checked");
    let axes: Vec<_> = (0..dims.len()).rev().chain([dims.len()]).collect();
    stored.permuted_axes(axes).iter().copied().collect()
}

/// An item of bytes or of UTF-32, without the zeros that pad it.
fn read_text(item: &[u8], letter: char) -> Result<Vec<u8>> {
    let mut text = item.to_vec();
    if letter == 'U' {
        let characters =
            item.as_chunks().0.iter().map(|&word| char::from_u32(u32::from_le_bytes(word)));
        let decoded = characters.collect::<Option<String>>();
        text = decoded.ok_or_else(|| error!(Model, "it holds text that is not Unicode"))?.into();
    }
    text.truncate(text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    Ok(text)
}

pub(super) fn encode(tensor: &TensorProto) -> Result<Vec<u8>> {
    let items = Items::new(tensor)?;
    let wide = items.format.widened();
    let (descr, data) = match letter(wide).expect("NumPy has each widened type") {
        'U' => write_text(&items)?,
        letter => (format!("{letter}{}", wide.bits / 8), widen(&items, wide)),
    };
    let order = if matches!(&*descr, "b1" | "i1" | "u1") { '|' } else { '<' };
    let shape = join(items.dims) + if items.dims.len() == 1 { "," } else { "" };
    let header =
        format!("{{'descr': '{order}{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    let before = MAGIC.len() + 4;
    let padded = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
    let header = format!("{header:<width$}\n", width = padded - 1);
    Ok([MAGIC, &[1, 0], &(padded as u16).to_le_bytes(), header.as_bytes(), &data].concat())
}

fn widen(items: &Items, wide: &Format) -> Bytes {
    if items.format == wide {
        return items.raw.clone();
    }
    let patterns = (0..items.count).map(|position| match items.get(position) {
        Scalar::Float(item) => (item as f32).to_bits().into(),
        Scalar::Integer(item) => item as u64,
        _ => unreachable!("NumPy has all other types"),
    });
    pack(wide.bits, patterns).into()
}

fn write_text(items: &Items) -> Result<(String, Bytes)> {
    let texts = items
        .text
        .iter()
        .map(|text| str::from_utf8(text).ok().filter(|text| !text.ends_with('\0')));
    let texts = texts.collect::<Option<Vec<_>>>();
    let texts = texts
        .ok_or_else(|| error!(Value, "NumPy cannot hold text that is not UTF-8 or ends in NUL"))?;
    let length = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0).max(1);
    // Every item is padded to the longest, which can make a small tensor vast.
    let size = (4 * length as u64).saturating_mul(texts.len() as u64);
    check_message_length(size)?;
    let mut data = reserve(size)?;
    for text in texts {
        let padded = text.chars().chain(std::iter::repeat('\0')).take(length);
        data.extend(padded.flat_map(|character| u32::from(character).to_le_bytes()));
    }
    Ok((format!("U{length}"), data.into()))
}
