//! What a picture shows, apart from where it goes and in which format.

use std::collections::{HashMap, HashSet};

use crate::model::normal;
use crate::model::show::{self, Name};
use crate::model::types::Types;
use crate::proto::flat::{Flat, Id, Kind, MAIN, Outlet, Weight};

/// The most characters in a line.
const LINE_LENGTH: usize = 44;
/// The most lines of one sort on a card.
const LINES: usize = 6;

/// The picture of one scope.
pub(super) struct Sheet {
    pub(super) title: String,
    pub(super) cards: Vec<Card>,
    pub(super) links: Vec<Link>,
}

/// A box.
pub(super) struct Card {
    pub(super) title: String,
    /// Attributes and constants.
    pub(super) details: Vec<String>,
    /// The values that it gives, with their types.
    pub(super) results: Vec<String>,
    /// Its name and its inputs in full.
    pub(super) tooltip: String,
    pub(super) color: &'static str,
    /// Whether it is an input or output, not a node.
    pub(super) is_end: bool,
    pub(super) bodies: Vec<Sheet>,
}

/// An arrow between two cards of a sheet.
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    /// Which inputs it feeds, where the card has several arrows to tell apart.
    pub(super) label: String,
    /// Whether only the card's bodies read the value.
    pub(super) is_capture: bool,
}

const INPUT: &str = "#d9ead3";
const OUTPUT: &str = "#fce5cd";
const PLAIN: &str = "#e6e6e6";

/// A colour for each family of operators.
const FAMILIES: [(&str, &str); 5] = [
    ("#c9daf8", "Attention Conv ConvTranspose Einsum GRU Gemm LSTM MatMul MatMulInteger RNN"),
    ("#f4cccc", "Clip Elu Erf Gelu LeakyRelu LogSoftmax PRelu Relu Selu Sigmoid Softmax Tanh"),
    (
        "#d0e0e3",
        "AveragePool BatchNormalization GlobalAveragePool LayerNormalization MaxPool \
        ReduceMax ReduceMean ReduceMin ReduceSum",
    ),
    (
        "#fff2cc",
        "Cast Concat Expand Flatten Gather Pad Reshape Shape Slice Split Squeeze Tile \
        Transpose Unsqueeze",
    ),
    ("#d9d2e9", "If Loop Scan SequenceMap"),
];

impl Sheet {
    /// The main graph and then the functions.
    pub(super) fn all(flat: &Flat) -> Vec<Self> {
        let read = flat.vertices.iter().flat_map(|vertex| vertex.sources()).collect();
        let artist = Artist { flat, types: Types::new(flat), read };
        let functions = flat.functions.iter().map(|&(function, scope)| (function.name(), scope));
        let scopes = [(flat.graph.name(), MAIN)].into_iter().chain(functions);
        scopes.map(|(title, scope)| artist.sheet(title, scope)).collect()
    }

    /// The number of cards, with those of bodies.
    pub(super) fn size(&self) -> usize {
        self.cards.len()
            + self.cards.iter().flat_map(|card| &card.bodies).map(Self::size).sum::<usize>()
    }
}

/// Cuts the middle out of a long text: both ends of a generated name tend to matter.
fn abridge(text: &str, length: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= length {
        return text.into();
    }
    let (head, tail) = (length / 3, characters.len() - (length - length / 3 - 1));
    characters[..head].iter().chain(&['…']).chain(&characters[tail..]).collect()
}

fn lines(all: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = all.map(|line| abridge(&line, 2 * LINE_LENGTH)).collect();
    if lines.len() > LINES {
        let rest = lines.drain(LINES - 1..).count();
        lines.push(format!("… and {rest} more"));
    }
    lines
}

struct Artist<'a> {
    flat: &'a Flat<'a>,
    types: Types<'a>,
    read: HashSet<Id>,
}

impl Artist<'_> {
    /// A constant that is written on the cards of its readers instead of having one.
    fn folded(&self, id: Id) -> Option<Weight<'_>> {
        let vertex = &self.flat.vertices[id];
        vertex
            .weight()
            .or_else(|| normal::constant(vertex.node()?))
            .filter(|_| self.read.contains(&id))
    }

    fn sheet(&self, title: &str, scope: usize) -> Sheet {
        let (flat, mut cards, mut links) = (self.flat, Vec::new(), Vec::new());
        let mut captured = HashMap::new();
        for &outlet in
            flat.scopes[scope].captures.iter().filter(|outlet| self.folded(outlet.vertex).is_none())
        {
            captured.insert(outlet, cards.len());
            cards.push(self.end(outlet, "outer value", PLAIN));
        }
        let mut places = HashMap::new();
        for &id in flat.scopes[scope].members.iter().filter(|&&id| self.folded(id).is_none()) {
            let (vertex, to) = (&flat.vertices[id], cards.len());
            let place =
                |outlet: &Outlet| captured.get(outlet).or(places.get(&outlet.vertex)).copied();
            let mut arrows = indexmap::IndexMap::<usize, Vec<usize>>::new();
            for (index, from) in vertex
                .inputs
                .iter()
                .enumerate()
                .filter_map(|(at, outlet)| Some((at, place(outlet.as_ref()?)?)))
            {
                arrows.entry(from).or_default().push(index);
            }
            let needs_labels = arrows.values().flatten().count() > 1;
            for from in
                vertex.bodies.iter().flat_map(|&body| &flat.scopes[body].captures).filter_map(place)
            {
                arrows.entry(from).or_default();
            }
            links.extend(arrows.into_iter().map(|(from, inputs)| {
                let label =
                    if needs_labels { abridge(&show::join(&inputs), 9) } else { String::new() };
                Link { from, to, label, is_capture: inputs.is_empty() }
            }));
            places.insert(id, to);
            cards.push(self.card(id));
        }
        Sheet { title: abridge(&Name(title).to_string(), LINE_LENGTH), cards, links }
    }

    fn short_name(&self, outlet: Outlet, length: usize) -> String {
        abridge(&Name(self.flat.name(outlet)).to_string(), length)
    }

    fn type_of(&self, outlet: Outlet) -> Option<String> {
        self.types.of(outlet).map(|known| show::value_type(Some(known)))
    }

    fn end(&self, outlet: Outlet, role: &str, color: &'static str) -> Card {
        Card {
            title: self.short_name(outlet, LINE_LENGTH),
            details: Vec::new(),
            results: lines(self.type_of(outlet).into_iter()),
            tooltip: format!("{role} {:?}", self.flat.name(outlet)),
            color,
            is_end: true,
            bodies: Vec::new(),
        }
    }

    fn card(&self, id: Id) -> Card {
        let (flat, vertex) = (self.flat, &self.flat.vertices[id]);
        let node = match vertex.kind {
            Kind::Input(..) => return self.end(id.into(), "input", INPUT),
            Kind::Weight(_) => return self.end(id.into(), "unused weight", PLAIN),
            Kind::Output(_) => return self.end(flat.given_by(id), "output", OUTPUT),
            Kind::Node(node) => node,
        };
        let constants = vertex.inputs.iter().enumerate().filter_map(|(index, outlet)| {
            Some(format!("input {index} = {}", show::weight(self.folded((*outlet)?.vertex)?)))
        });
        let results = flat
            .results(id)
            .flat_map(|outlet| [Some(self.short_name(outlet, LINE_LENGTH)), self.type_of(outlet)]);
        let family = FAMILIES
            .iter()
            .find(|(_, names)| names.split_whitespace().any(|name| name == node.op_type()));
        let body = |&body: &usize| {
            self.sheet(flat.scopes[body].owner.map_or("", |owner| owner.attribute), body)
        };
        let details = show::settings(node).map(|line| abridge(&line, LINE_LENGTH));
        Card {
            title: abridge(&Name(node.op_type()).to_string(), LINE_LENGTH),
            details: [lines(details), lines(constants)].concat(),
            results: lines(results.flatten()),
            tooltip: format!("{} of {:?}", flat.describe(id), node.input),
            color: family.map_or(PLAIN, |family| family.0),
            is_end: false,
            bodies: vertex.bodies.iter().map(body).collect(),
        }
    }
}
