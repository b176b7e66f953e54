//! Office's and LibreOffice's files, and books. Each is an archive of parts.

mod archive;
mod comments;
mod prose;
mod styles;

use std::io::{Cursor, Read};

use hexis_contract::{Locator, WarningCode};

use self::archive::Archive;
use self::prose::Dialect;
use self::styles::Styles;
use crate::format::unsupported;
use crate::passages::label;
use crate::{ReadError, Writer, mail, plain, sheets, xml};

/// The parts beside a Word document's body that have text, by the type of their relationship.
const ASIDES: [(&str, &str); 7] = [
    ("diagramData", "Diagram"),
    ("chart", "Chart"),
    ("footnotes", "Footnotes"),
    ("endnotes", "Endnotes"),
    ("comments", "Comments"),
    ("header", "Header"),
    ("footer", "Footer"),
];

/// Returns the document's type.
pub(crate) fn read(out: &mut Writer, bytes: &[u8]) -> Result<&'static str, ReadError> {
    let mut archive = Archive::open(bytes)?;
    let main = archive.related("")?.into_iter().find(|part| part.kind == "officeDocument");
    let main = main.map(|part| part.path).unwrap_or_default();
    let media_type = archive.optional("mimetype")?;
    for part in ["docProps/core.xml", "meta.xml"] {
        out.title(&xml::first_text(&archive.optional(part)?, "title"));
    }
    match (main.split('/').next(), media_type.trim().rsplit(['.', '/']).next()) {
        (Some("word"), _) => word(out, &mut archive, &main).map(|()| "docx"),
        (Some("ppt"), _) => slides(out, &mut archive, &main).map(|()| "pptx"),
        (Some("xl"), _) if main.ends_with(".bin") => {
            // calamine gives no formats for it, so 25 % would read as 0.25.
            let why = "it is an XLSB workbook, whose numbers would be misread. Save it as XLSX";
            Err(ReadError::Unsupported(why.to_owned()))
        }
        (Some("xl"), _) => {
            sheets::read_xlsx(out, bytes, &archive.part(&main)?)?;
            beside_cells(out, &mut archive, &main).map(|()| "xlsx")
        }
        (_, Some("text" | "presentation" | "spreadsheet"))
            if archive.optional("META-INF/manifest.xml")?.contains("encryption-data") =>
        {
            Err(ReadError::Locked)
        }
        (_, Some("spreadsheet")) => {
            sheets::ods::read(out, &archive.part("content.xml")?).map(|()| "ods")
        }
        (_, Some(kind @ ("text" | "presentation"))) => {
            prose::read(out, &archive.part("content.xml")?, Dialect::Open)?;
            Ok(if kind == "text" { "odt" } else { "odp" })
        }
        (_, Some("epub+zip")) => book(out, &mut archive).map(|()| "epub"),
        _ => {
            Err(ReadError::Unsupported("it is an archive. Unpack it, and ingest its folder".into()))
        }
    }
}

/// For Office's older container.
pub(crate) fn read_compound(out: &mut Writer, bytes: &[u8]) -> Result<&'static str, ReadError> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(ReadError::damaged)?;
    let has = |stream: &str| file.exists(stream);
    if has("/EncryptedPackage") {
        Err(ReadError::Locked)
    } else if let Some(name) = ["/Workbook", "/Book"].into_iter().find(|name| has(name)) {
        let mut stream = Vec::new();
        file.open_stream(name)
            .and_then(|mut it| it.read_to_end(&mut stream))
            .map_err(ReadError::damaged)?;
        sheets::xls::read(out, bytes, &stream).map(|()| "xls")
    } else if has("/__properties_version1.0") {
        mail::read_outlook(out, &mut file).map(|()| "mail")
    } else if has("/WordDocument") || has("/PowerPoint Document") {
        Err(ReadError::Unsupported("it has Office's old format. Save it as .docx or .pptx".into()))
    } else {
        Err(unsupported("binary data"))
    }
}

fn word(out: &mut Writer, archive: &mut Archive<'_>, main: &str) -> Result<(), ReadError> {
    let related = archive.related(main)?;
    let mut of_kind = |kind: &str| {
        let part = related.iter().find(|part| part.kind == kind);
        part.map_or(Ok(String::new()), |part| archive.optional(&part.path))
    };
    let styles = Styles::read(&of_kind("styles")?, &of_kind("numbering")?)?;
    prose::read(out, &archive.part(main)?, Dialect::Office(styles.into()))?;
    for (kind, name) in ASIDES {
        out.at(Locator { heading: Some(name.to_owned()), ..Locator::default() });
        for part in related.iter().filter(|part| part.kind == kind) {
            unstyled(out, archive, &part.path)?;
        }
    }
    Ok(())
}

fn unstyled(out: &mut Writer, archive: &mut Archive<'_>, path: &str) -> Result<(), ReadError> {
    prose::read(out, &archive.optional(path)?, Dialect::Office(Box::default()))
}

fn slides(out: &mut Writer, archive: &mut Archive<'_>, main: &str) -> Result<(), ReadError> {
    let related = archive.related(main)?;
    let people = comments::people(archive, &related)?;
    for ([id], number) in xml::attributes(&archive.part(main)?, "sldId", ["id"])?.iter().zip(1..) {
        out.reading.pages = Some(number);
        out.at(Locator { slide: Some(number), ..Locator::default() });
        let Some(slide) = related.iter().find(|part| part.id == *id) else { continue };
        unstyled(out, archive, &slide.path)?;
        attached(out, archive, &slide.path, &people)?;
    }
    Ok(())
}

fn beside_cells(out: &mut Writer, archive: &mut Archive<'_>, main: &str) -> Result<(), ReadError> {
    let related = archive.related(main)?;
    let people = comments::people(archive, &related)?;
    for [name, id] in xml::attributes(&archive.part(main)?, "sheet", ["name", "id"])? {
        out.at(Locator { sheet: Some(label(&name)), ..Locator::default() });
        let Some(sheet) = related.iter().find(|part| part.id == id) else { continue };
        attached(out, archive, &sheet.path, &people)?;
    }
    Ok(())
}

/// The notes, charts, text boxes and comments of a slide or a sheet.
fn attached(
    out: &mut Writer,
    archive: &mut Archive<'_>,
    path: &str,
    people: &comments::People,
) -> Result<(), ReadError> {
    for part in archive.related(path)? {
        match part.kind.as_str() {
            "diagramData" | "chart" | "notesSlide" => unstyled(out, archive, &part.path)?,
            "comments" | "threadedComment" => {
                comments::read(out, &archive.optional(&part.path)?, people)?;
            }
            "drawing" => {
                unstyled(out, archive, &part.path)?;
                for chart in archive.related(&part.path)?.iter().filter(|it| it.kind == "chart") {
                    unstyled(out, archive, &chart.path)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn book(out: &mut Writer, archive: &mut Archive<'_>) -> Result<(), ReadError> {
    let roots =
        xml::attributes(&archive.part("META-INF/container.xml")?, "rootfile", ["full-path"])?;
    let [root] = roots.first().ok_or_else(|| ReadError::damaged("it names no contents"))?;
    let package = archive.part(root)?;
    let items = xml::attributes(&package, "item", ["id", "href"])?;
    // Fonts are often listed here, and chapters only in a book that is copy-protected.
    let locked = archive.optional("META-INF/encryption.xml")?;
    out.title(&xml::first_text(&package, "title"));
    for [wanted] in xml::attributes(&package, "itemref", ["idref"])? {
        let Some([_, link]) = items.iter().find(|[id, _]| *id == wanted) else { continue };
        let path = archive::resolve(root, link);
        if locked.contains(&path) {
            return Err(ReadError::Locked);
        }
        out.at(Locator::default());
        match archive.optional(&path)? {
            page if page.is_empty() => out.warn(WarningCode::Damaged, format!("{path} is missing")),
            // To an HTML parser, this one opens an element that takes in all the rest.
            page => plain::html(out, &page.replace("<title/>", "").replace("<title />", ""))?,
        }
    }
    Ok(())
}
