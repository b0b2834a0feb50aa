// Renders the Document of document.py. Strings from JSON are text to Typst, never markup.
#let report = json(bytes(sys.inputs.report))
#let (ink, faint, rule, wash) = (rgb("#1d3557"), luma(90), luma(190), rgb("#f1f4f8"))
#let margin = (x: 2.2cm, top: 2.1cm, bottom: 2.2cm)

#set document(title: report.title, keywords: "voxweigh", date: datetime.today())
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en")
#set par(leading: 0.58em, spacing: 0.9em)
#set page(
  paper: "a4",
  margin: margin,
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

#let title = {
  if report.letterhead != () {
    align(right, {
      text(1.15em, ink, weight: "bold", report.letterhead.first())
      for line in report.letterhead.slice(1) [\ #text(0.85em, faint, line)]
    })
  }
  block(
    width: 100%, stroke: (bottom: 1pt + ink), inset: (bottom: 0.7em),
    text(1.9em, ink, weight: "bold", report.title),
  )
}

// Rows that would fill less than about a third of a page stay together.
#let is-long(rows) = rows.len() > 14 or rows.flatten().map(str.len).sum(default: 0) > 1500

#let draw(part) = if part.kind == "Heading" {
  heading(level: part.level, part.text)
} else if part.kind == "Paragraph" {
  par(part.text)
} else if part.kind == "Bullets" {
  block(breakable: is-long(part.items), list(spacing: 0.7em, ..part.items))
} else if part.kind == "Facts" {
  block(breakable: is-long(part.rows), grid(
    columns: (3.9cm, 1fr), column-gutter: 0.8em, row-gutter: 0.62em,
    ..part.rows.map(row => (text(faint, row.at(0)), row.at(1))).flatten(),
  ))
} else if part.kind == "Table" {
  set text(0.9em)
  set table.cell(breakable: false)
  let fitted = (auto, ..(1fr,) * (part.header.len() - 1))
  block(breakable: is-long(part.rows), table(
    columns: if part.widths == () { fitted } else { part.widths.map(share => share * 1fr) },
    inset: (x: 0.5em, y: 0.42em),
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
  block(width: 100%, fill: wash, stroke: (left: 3pt + ink), inset: 1.2em, breakable: false)[
    #text(0.9em, faint, part.label) \
    #v(-0.1em)
    #text(2.3em, ink, weight: "bold", part.value) #h(0.8em) #text(1.2em, ink, part.words)
    #v(0.1em)
    #part.sentence
  ]
} else if part.kind == "Signature" {
  block(breakable: false, inset: (top: 2.6em), below: 2.4em, grid(
    columns: (1fr,) * part.labels.len(), column-gutter: 2em, inset: (top: 4pt),
    stroke: (top: 0.5pt + faint), ..part.labels.map(label => text(9pt, faint, label)),
  ))
} else if part.kind == "PageBreak" {
  pagebreak(weak: true)
}

// A figure stays with its facts. A signature, or a report's end, never stands alone on a page.
#let flow(parts) = for (at, part) in parts.enumerate() {
  let next = parts.at(at + 1, default: (kind: none)).kind
  let illustrated = next in ("Figures", "Table") and part.kind in ("Facts", "Table") and not is-long(part.rows)
  if part.kind != "Heading" and (illustrated or next == "Signature" or at + 2 == parts.len()) {
    block(width: 100%, sticky: true, draw(part))
  } else {
    draw(part)
  }
}

#let first-break = report.blocks.position(part => part.kind == "PageBreak")
#if first-break == none {
  title
  flow(report.blocks)
} else {
  let first-page(size) = {
    set text(size)
    title
    flow(report.blocks.slice(0, first-break))
  }
  context {
    let area = (width: page.width - 2 * margin.x, height: page.height - margin.top - margin.bottom)
    let fits(size) = measure(first-page(size), width: area.width).height < area.height
    let size = (10.5pt, 10pt, 9.5pt, 9pt).find(fits)
    // What cannot fit runs on into the rest, and leaves no page nearly empty.
    if size == none { first-page(10.5pt) } else { first-page(size); pagebreak(weak: true) }
  }
  flow(report.blocks.slice(first-break + 1))
}
