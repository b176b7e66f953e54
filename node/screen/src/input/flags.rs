//! The flags of an `input` command, as `--name=value` or `--name value`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::error::Error;

pub struct Flags<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Flags<'a> {
    pub fn parse(arguments: &[&'a str]) -> Result<Self, Error> {
        let (mut flags, mut words) = (BTreeMap::new(), arguments.iter().copied());
        while let Some(word) = words.next() {
            let flag = word.strip_prefix("--").ok_or(Error::Usage)?;
            let (name, value) =
                flag.split_once('=').or_else(|| Some((flag, words.next()?))).ok_or(Error::Usage)?;
            if flags.insert(name, value).is_some() {
                return Err(Error::Argument(format!("{name:?} is given twice")));
            }
        }
        Ok(Self(flags))
    }

    pub fn optional(&mut self, name: &str) -> Option<&'a str> {
        self.0.remove(name)
    }

    pub fn required(&mut self, name: &str) -> Result<&'a str, Error> {
        self.optional(name).ok_or_else(|| Error::Argument(format!("{name} is missing")))
    }

    pub fn coordinate(&mut self, name: &str) -> Result<i64, Error> {
        let value = self.required(name)?;
        value.parse().map_err(|_| invalid(name, value, "a whole number of pixels"))
    }

    pub fn count(
        &mut self,
        name: &str,
        range: RangeInclusive<usize>,
        default: usize,
    ) -> Result<usize, Error> {
        let Some(value) = self.optional(name) else { return Ok(default) };
        value.parse().ok().filter(|count| range.contains(count)).ok_or_else(|| {
            invalid(name, value, &format!("a number from {} to {}", range.start(), range.end()))
        })
    }

    /// Refuses a flag that nothing has asked for, since ignoring it would send other input.
    pub fn finish(self) -> Result<(), Error> {
        match self.0.into_keys().next() {
            Some(name) => Err(Error::Argument(format!("this action takes no {name:?}"))),
            None => Ok(()),
        }
    }
}

pub fn invalid(name: &str, value: &str, expected: &str) -> Error {
    Error::Argument(format!("{name} must be {expected}, not {value:?}"))
}
