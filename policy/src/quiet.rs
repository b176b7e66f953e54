//! The hours in which nothing is announced.

use jiff::civil::Time;
use serde::{Deserialize, Serialize};

use crate::timing::time_of_day;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct QuietHours {
    from: Time,
    until: Time,
}

impl QuietHours {
    pub fn contains(self, time: Time) -> bool {
        let Self { from, until } = self;
        if from < until { (from..until).contains(&time) } else { !(until..from).contains(&time) }
    }
}

impl TryFrom<String> for QuietHours {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let ends =
            text.split_once(['-', '–']).and_then(|(a, b)| time_of_day(a).zip(time_of_day(b)));
        let hours =
            ends.filter(|(from, until)| from != until).map(|(from, until)| Self { from, until });
        hours.ok_or("it takes two different times, such as 22:00-07:00")
    }
}

impl From<QuietHours> for String {
    fn from(QuietHours { from, until }: QuietHours) -> Self {
        format!("{}-{}", from.strftime("%R"), until.strftime("%R"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_may_span_midnight_and_end_on_the_minute() {
        let quiet = |text: &str| {
            let hours = QuietHours::try_from(text.to_owned()).unwrap();
            [0, 7, 12, 22].map(|hour| hours.contains(Time::constant(hour, 0, 0, 0)))
        };
        assert_eq!(quiet("22:00-07:00"), [true, false, false, true]);
        assert_eq!(quiet("7:00 - 22:00"), [false, true, true, false]);
        assert!(
            ["22-7", "08:00-08:00", ""]
                .iter()
                .all(|bad| QuietHours::try_from(bad.to_string()).is_err())
        );
    }
}
