//! Writes a file of either form a record at a time.

use std::io::{self, Write};

use hexis_contract::ExchangeFormat;
use serde_json::{Map, Value, json};

use crate::{GROUP, Section, exact};

pub struct Writer<W> {
    output: W,
    is_lines: bool,
    /// The section that is open, and how many records it has so far.
    open: Option<(Section, u64)>,
    /// For a section that is written as one object.
    held: Map<String, Value>,
    sections: usize,
    statistics: Map<String, Value>,
}

impl<W: Write> Writer<W> {
    /// `envelope` is an object with neither `sections` nor `statistics`.
    pub fn new(mut output: W, format: ExchangeFormat, envelope: &Value) -> io::Result<Self> {
        let is_lines = format == ExchangeFormat::Jsonl;
        if is_lines {
            writeln!(output, r#"{{"record_type":"envelope","data":{envelope}}}"#)?;
        } else {
            let fields = envelope.to_string();
            write!(output, "{},\n\"sections\":{{", &fields[..fields.len() - 1])?;
        }
        let (held, statistics) = Default::default();
        Ok(Self { output, is_lines, open: None, held, sections: 0, statistics })
    }

    /// Ends the section before it. Each is begun at most once.
    pub fn begin(&mut self, section: Section) -> io::Result<()> {
        self.end_section()?;
        self.open = Some((section, 0));
        self.held = section.groups().iter().map(|group| ((*group).to_owned(), json!([]))).collect();
        Ok(())
    }

    pub fn record(&mut self, mut record: Value) -> io::Result<()> {
        let Some((section, count)) = &mut self.open else { return Ok(()) };
        let (section, is_first) = (*section, std::mem::replace(count, *count + 1) == 0);
        if section.is_one_record() {
            self.held = record.as_object_mut().map(std::mem::take).unwrap_or_default();
        } else if self.is_held(section) {
            let group = record.as_object_mut().and_then(|fields| fields.shift_remove(GROUP));
            let list =
                self.held.get_mut(group.as_ref().and_then(Value::as_str).unwrap_or_default());
            list.and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|list| list.push(record.take()));
        } else if self.is_lines {
            let (kind, data) = (section.record_type(), exact::print(&record));
            writeln!(self.output, r#"{{"record_type":"{kind}","data":{data}}}"#)?;
        } else if is_first {
            self.name(section.name())?;
            write!(self.output, "[\n{}", exact::print(&record))?;
        } else {
            write!(self.output, ",\n{}", exact::print(&record))?;
        }
        Ok(())
    }

    pub fn config(&mut self, settings: &Value) -> io::Result<()> {
        self.end_section()?;
        self.whole("config", Some("config"), settings)
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.end_section()?;
        let statistics = Value::from(self.statistics);
        let opening = if self.is_lines { r#"{"record_type":"footer","# } else { "},\n" };
        writeln!(self.output, r#"{opening}"statistics":{statistics}}}"#)?;
        self.output.flush()?;
        Ok(self.output)
    }

    fn is_held(&self, section: Section) -> bool {
        section.is_one_record()
            || section == Section::AuditRecords
            || (section == Section::InFlightWork && !self.is_lines)
    }

    fn end_section(&mut self) -> io::Result<()> {
        let Some((section, count)) = self.open.take() else { return Ok(()) };
        match section {
            Section::Protected(_) | Section::Clusters => None,
            Section::InFlightWork => {
                self.statistics.insert("total_in_flight_tasks".into(), count.into())
            }
            _ => self.statistics.insert(format!("total_{}", section.name()), count.into()),
        };
        let held = Value::from(std::mem::take(&mut self.held));
        match count {
            0 if section.groups().is_empty() && !section.is_one_record() => {
                self.whole(section.name(), None, &json!([]))
            }
            0 => self.whole(section.name(), None, &held),
            _ if self.is_held(section) => {
                self.whole(section.name(), Some(section.record_type()), &held)
            }
            _ if self.is_lines => Ok(()),
            _ => write!(self.output, "\n]"),
        }
    }

    /// Without a `record_type`, its line is one of the type `section`.
    fn whole(&mut self, name: &str, record_type: Option<&str>, data: &Value) -> io::Result<()> {
        let data = exact::print(data);
        match record_type {
            _ if !self.is_lines => self.name(name).and_then(|()| write!(self.output, "{data}")),
            Some(kind) => writeln!(self.output, r#"{{"record_type":"{kind}","data":{data}}}"#),
            None => {
                writeln!(
                    self.output,
                    r#"{{"record_type":"section","section":"{name}","data":{data}}}"#
                )
            }
        }
    }

    fn name(&mut self, name: &str) -> io::Result<()> {
        self.sections += 1;
        write!(self.output, "{}\n\"{name}\":", if self.sections > 1 { "," } else { "" })
    }
}
