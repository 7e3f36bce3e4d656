//! Where the cards and arrows go. Each body is laid out alone, and then sets its card's size.

use dagre::graph::Graph;
use dagre::{EdgeLabel, GraphLabel, LayoutOptions, NodeLabel};

use super::sheet::{Card, Sheet};
use crate::error::{Result, error};

/// The advance of the monospaced font at its size, rounded up.
pub(super) const CHARACTER: f64 = 6.7;
pub(super) const LINE: f64 = 14.0;
pub(super) const HEADER: f64 = 20.0;
pub(super) const PADDING: f64 = 8.0;

/// The layout crate recurses along the longest path.
const STACK_BYTES: usize = 256 << 20;

pub(super) type Point = (f64, f64);

pub(super) struct PlacedSheet<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) size: Point,
    pub(super) cards: Vec<PlacedCard<'a>>,
    /// The way of each link.
    pub(super) routes: Vec<Vec<Point>>,
}

pub(super) struct PlacedCard<'a> {
    pub(super) card: &'a Card,
    /// The top left corner.
    pub(super) corner: Point,
    pub(super) size: Point,
    pub(super) bodies: Vec<PlacedSheet<'a>>,
}

pub(super) fn arrange(sheets: &[Sheet]) -> Result<Vec<PlacedSheet<'_>>> {
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
        let worker = worker.spawn_scoped(scope, || sheets.iter().map(place_sheet).collect());
        let worker = worker
            .map_err(|cause| error!(Memory, "cannot start the layout: {cause}").caused_by(cause))?;
        worker.join().map_err(|_| error!(Value, "the layout failed; write DOT instead"))
    })
}

/// The size of sheets that stand side by side, with padding around each.
pub(super) fn row_size(sheets: &[PlacedSheet]) -> Point {
    let grow = |(width, height): Point, sheet: &PlacedSheet| {
        (width + sheet.size.0 + PADDING, height.max(sheet.size.1 + PADDING))
    };
    sheets.iter().fold((PADDING, 0.0), grow)
}

/// How far below a card's top its text ends.
pub(super) fn text_height(card: &Card) -> f64 {
    match card.details.len() + card.results.len() {
        0 => HEADER,
        lines => HEADER + LINE * lines as f64 + PADDING,
    }
}

fn text_width(text: &str) -> f64 {
    // The scripts of East Asia, and emoji, take two cells.
    let cells: usize = text.chars().map(|c| if c < '\u{2e80}' { 1 } else { 2 }).sum();
    CHARACTER * cells as f64 + 2.0 * PADDING
}

fn measure(card: &Card) -> PlacedCard<'_> {
    let bodies: Vec<_> = card.bodies.iter().map(place_sheet).collect();
    let (width, height) = row_size(&bodies);
    let texts = card.details.iter().chain(&card.results).chain([&card.title]);
    let width = texts.map(|text| text_width(text)).fold(width, f64::max);
    PlacedCard { card, corner: (0.0, 0.0), size: (width, text_height(card) + height), bodies }
}

fn place_sheet(sheet: &Sheet) -> PlacedSheet<'_> {
    let mut cards: Vec<_> = sheet.cards.iter().map(measure).collect();
    let mut graph = Graph::<NodeLabel, EdgeLabel>::new();
    for (index, &PlacedCard { size: (width, height), .. }) in cards.iter().enumerate() {
        graph.set_node(index.to_string(), Some(NodeLabel { width, height, ..Default::default() }));
    }
    for link in &sheet.links {
        graph.set_edge(
            link.from.to_string(),
            link.to.to_string(),
            Some(EdgeLabel::default()),
            None,
        );
    }
    if !cards.is_empty() {
        let (marginx, marginy) = (2.0 * PADDING, PADDING);
        let spacing = LayoutOptions {
            nodesep: 24.0,
            edgesep: 14.0,
            ranksep: 36.0,
            marginx,
            marginy,
            ..Default::default()
        };
        dagre::layout(&mut graph, Some(spacing));
    }
    // The title takes the top of the sheet.
    let lower = |x: f64, y: f64| (x, y + HEADER);
    for (index, card) in cards.iter_mut().enumerate() {
        let center =
            graph.node(&index.to_string()).and_then(|node| node.x.zip(node.y)).unwrap_or_default();
        card.corner = lower(center.0 - card.size.0 / 2.0, center.1 - card.size.1 / 2.0);
    }
    let routes: Vec<Vec<_>> = (sheet.links.iter())
        .map(|link| graph.edge(&link.from.to_string(), &link.to.to_string(), None))
        .map(|edge| {
            edge.iter().flat_map(|edge| &edge.points).map(|point| lower(point.x, point.y)).collect()
        })
        .collect();
    let (width, height) =
        graph.graph_label::<GraphLabel>().map_or((0.0, 0.0), |all| (all.width, all.height));
    let width = routes.iter().flatten().map(|point| point.0 + PADDING).fold(width, f64::max);
    PlacedSheet { sheet, size: lower(width.max(text_width(&sheet.title)), height), cards, routes }
}
