// Renders the Document of document.py. Strings from JSON are text to Typst, never markup.
#let report = json(bytes(sys.inputs.report))
#let (ink, faint, rule, wash) = (rgb("#1d3557"), luma(90), luma(190), rgb("#f1f4f8"))

#set document(title: report.title, keywords: "voxweigh", date: datetime.today())
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en")
#set par(leading: 0.58em, spacing: 0.9em)
#set page(
  paper: "a4",
  margin: (x: 2.2cm, top: 2.1cm, bottom: 2.2cm),
  footer: context text(8.5pt, faint)[
    #line(length: 100%, stroke: 0.4pt + rule)
    #v(-0.4em)
    #grid(columns: (1fr, auto), gutter: 1em, report.reference, counter(page).display("1 of 1", both: true))
  ],
)
#show heading: set text(fill: ink)
#show heading.where(level: 1): set text(13pt)
#show heading.where(level: 2): set text(11pt)
#show heading: set block(above: 1.35em, below: 0.7em)
// Long paths and hashes have nowhere else to break.
#show regex("[!-~]{40,}"): it => it.text.clusters().map(box).join(h(0pt))
#show regex("\b[0-9a-f]{64}\b"): set text(font: "DejaVu Sans Mono", size: 7.5pt)

#text(20pt, ink, weight: "bold", report.title)
#v(-1.1em)
#line(length: 100%, stroke: 1pt + ink)

#for part in report.blocks {
  if part.kind == "Heading" {
    heading(level: part.level, part.text)
  } else if part.kind == "Paragraph" {
    par(part.text)
  } else if part.kind == "Bullets" {
    list(spacing: 0.7em, ..part.items)
  } else if part.kind == "Facts" {
    grid(
      columns: (3.9cm, 1fr), column-gutter: 0.8em, row-gutter: 0.62em,
      ..part.rows.map(row => (text(faint, row.at(0)), row.at(1))).flatten(),
    )
  } else if part.kind == "Table" {
    set text(9.5pt)
    block(breakable: part.rows.len() > 14, table(
      columns: (auto, ..(1fr,) * (part.header.len() - 1)),
      inset: (x: 5pt, y: 4pt),
      stroke: (_, y) => (bottom: if y == 0 { 0.7pt + ink } else { 0.3pt + rule }),
      table.header(..part.header.map(strong)),
      ..part.rows.flatten(),
    ))
  } else if part.kind == "Figures" {
    block(breakable: false, grid(
      columns: (1fr,) * part.figures.len(), column-gutter: 1.2em, row-gutter: 0.4em,
      ..part.figures.map(each => image(bytes(each.svg), format: "svg", width: 100%, alt: each.caption)),
      ..part.figures.map(each => text(8.5pt, faint, each.caption)),
    ))
  } else if part.kind == "Outcome" {
    block(width: 100%, fill: wash, stroke: (left: 3pt + ink), inset: 13pt, breakable: false)[
      #text(9.5pt, faint, part.label) \
      #v(-0.1em)
      #text(24pt, ink, weight: "bold", part.value) #h(0.8em) #text(12.5pt, ink, part.words)
      #v(0.1em)
      #part.sentence
    ]
  } else if part.kind == "Signature" {
    v(1fr)
    block(breakable: false, inset: (top: 2.2em), grid(
      columns: (1fr,) * part.labels.len(), column-gutter: 2em, inset: (top: 4pt),
      stroke: (top: 0.5pt + faint), ..part.labels.map(label => text(9pt, faint, label)),
    ))
  } else if part.kind == "PageBreak" {
    pagebreak()
  }
}
