//! A picture in Graphviz's language.

use std::fmt::{self, Write};

use super::sheet::Sheet;

pub(super) fn render(sheets: &[Sheet]) -> String {
    let mut out = String::new();
    for (index, sheet) in sheets.iter().enumerate() {
        write_sheet(&mut out, sheet, &format!("s{index}")).expect("a string takes any text");
    }
    format!(
        "digraph {{\ncompound=true; fontname=monospace\nnode [shape=box, fontname=monospace, fontsize=10]\nedge [fontsize=9]\n{out}}}\n"
    )
}

/// Text for a quoted label, in which Graphviz would read backslashes and entities.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// Writes a cluster. Identifiers are made of numbers, so no name can act as syntax.
fn write_sheet(out: &mut String, sheet: &Sheet, id: &str) -> fmt::Result {
    writeln!(out, "subgraph cluster_{id} {{\nlabel=\"{}\"; color=gray", escape(&sheet.title))?;
    for (index, card) in sheet.cards.iter().enumerate() {
        let lines = card.details.iter().chain(&card.results);
        let text: String = lines.map(|line| escape(line) + "\\l").collect();
        let (title, color, style) =
            (escape(&card.title), card.color, if card.is_end { ",rounded" } else { "" });
        writeln!(
            out,
            "{id}_{index} [label=\"{title}\\n{text}\", style=\"filled{style}\", fillcolor=\"{color}\"]"
        )?;
        for (number, body) in card.bodies.iter().enumerate() {
            let inner = format!("{id}_{index}_b{number}");
            write_sheet(out, body, &inner)?;
            if !body.cards.is_empty() {
                writeln!(out, "{id}_{index} -> {inner}_0 [lhead=cluster_{inner}, style=dotted]")?;
            }
        }
    }
    for link in &sheet.links {
        let style = if link.is_capture { "dashed" } else { "solid" };
        writeln!(
            out,
            "{id}_{} -> {id}_{} [headlabel=\"{}\", style={style}]",
            link.from, link.to, link.label
        )?;
    }
    writeln!(out, "}}")
}
