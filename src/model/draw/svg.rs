//! A laid-out picture as SVG.

use std::fmt::{self, Write};

use super::layout::{HEADER, LINE, PADDING, PlacedCard, PlacedSheet, Point, row_size, text_height};
use super::sheet::Link;

const PRELUDE: &str = r##"<style>
text { font: 11px "DejaVu Sans Mono", Menlo, Consolas, monospace; fill: #222; white-space: pre }
.title { font-weight: bold; text-anchor: middle }
.detail { fill: #666 }
.index { font-size: 9px; fill: #a33 }
.frame { fill: none; stroke: #555 }
.sheet { fill: #fafafa; stroke: #bbb }
.link { fill: none; stroke: #555; marker-end: url(#arrow) }
.capture { stroke-dasharray: 4 3 }
</style>
<defs><marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z" fill="#555"/></marker></defs>
<rect width="100%" height="100%" fill="#fff"/>"##;

pub(super) fn render(sheets: &[PlacedSheet]) -> String {
    let ((width, height), mut out) = (row_size(sheets), String::new());
    let (width, height) = (width.ceil(), (height + PADDING).ceil());
    let size = format!(r#"width="{width}" height="{height}" viewBox="0 0 {width} {height}""#);
    write_row(&mut out, sheets, PADDING).expect("a string takes any text");
    format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size}>\n{PRELUDE}\n{out}</svg>\n")
}

/// Text for the content of an element. It is already free of control characters.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn write_text(out: &mut String, class: &str, (x, y): Point, text: &str) -> fmt::Result {
    writeln!(out, r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{}</text>"#, escape(text))
}

fn write_row(out: &mut String, sheets: &[PlacedSheet], top: f64) -> fmt::Result {
    let mut left = PADDING;
    for placed in sheets {
        let (width, height) = placed.size;
        writeln!(out, r#"<g transform="translate({left:.1} {top:.1})">"#)?;
        writeln!(out, r#"<rect class="sheet" width="{width:.1}" height="{height:.1}" rx="4"/>"#)?;
        write_text(out, "detail", (PADDING, LINE), &placed.sheet.title)?;
        for (link, route) in placed.sheet.links.iter().zip(&placed.routes) {
            write_link(out, link, route)?;
        }
        placed.cards.iter().try_for_each(|card| write_card(out, card))?;
        writeln!(out, "</g>")?;
        left += width + PADDING;
    }
    Ok(())
}

/// A line through the route's points, with its corners rounded.
fn write_link(out: &mut String, link: &Link, route: &[Point]) -> fmt::Result {
    let &[(x, y), .., end] = route else { return Ok(()) };
    let class = if link.is_capture { "link capture" } else { "link" };
    write!(out, r#"<path class="{class}" d="M{x:.1} {y:.1}"#)?;
    for &[before, corner, after] in route.array_windows() {
        let ((x0, y0), (x1, y1)) = (towards(corner, before, 16.0), towards(corner, after, 16.0));
        write!(out, "L{x0:.1} {y0:.1}Q{:.1} {:.1} {x1:.1} {y1:.1}", corner.0, corner.1)?;
    }
    writeln!(out, r#"L{:.1} {:.1}"/>"#, end.0, end.1)?;
    if link.label.is_empty() {
        Ok(())
    } else {
        write_text(out, "index", (end.0 + 5.0, end.1 - 6.0), &link.label)
    }
}

/// The point at a distance from `start`, but at most halfway to `goal`.
fn towards(start: Point, goal: Point, distance: f64) -> Point {
    let (dx, dy) = (goal.0 - start.0, goal.1 - start.1);
    let share = (distance / dx.hypot(dy)).min(0.5);
    (start.0 + dx * share, start.1 + dy * share)
}

fn write_card(out: &mut String, placed: &PlacedCard) -> fmt::Result {
    let PlacedCard { card, corner: (x, y), size: (width, height), .. } = *placed;
    let (color, radius) = (card.color, if card.is_end { 12 } else { 3 });
    let outline = format!(r#"width="{width:.1}" height="{height:.1}" rx="{radius}""#);
    writeln!(
        out,
        r#"<g transform="translate({x:.1} {y:.1})"><title>{}</title>"#,
        escape(&card.tooltip)
    )?;
    writeln!(out, r#"<rect {outline} fill="{}"/>"#, if card.is_end { color } else { "#fff" })?;
    if !card.is_end {
        writeln!(
            out,
            r#"<rect width="{width:.1}" height="{HEADER}" rx="{radius}" fill="{color}"/>"#
        )?;
    }
    writeln!(out, r#"<rect class="frame" {outline}/>"#)?;
    write_text(out, "title", (width / 2.0, LINE), &card.title)?;
    let details = card.details.iter().map(|line| ("detail", line));
    for (row, (class, line)) in
        details.chain(card.results.iter().map(|line| ("result", line))).enumerate()
    {
        write_text(out, class, (PADDING, HEADER + LINE * (row + 1) as f64), line)?;
    }
    write_row(out, &placed.bodies, text_height(card))?;
    writeln!(out, "</g>")
}
