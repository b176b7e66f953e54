//! The agent's self. A section follows the character in the settings until an import or an applied
//! proposal makes it the agent's own.

mod character;
mod contents;
mod proposals;
pub(crate) mod traits;

use hexis_contract::{Card, Mood, Persona, PersonaSection, Protected, ReplacementState, Trait};
use hexis_policy::flow::Marks;
use jiff::{SignedDuration, Timestamp};

pub(crate) use self::contents::{Contents, occupied};
pub use self::proposals::Change;
pub(crate) use self::proposals::next_state;
use crate::exchange::{LINEAGE, Request};
use crate::{Mind, MindError, Result, log};

const MOOD: &str = "mood";
/// After this long, a mood is neutral again.
const MOOD_LASTS: SignedDuration = SignedDuration::from_hours(12);
const USUAL_NAME: &str = "Hexis";
/// What anybody may be told of a self that has grown with its user.
const PUBLIC: [&str; 5] = ["name", "personality", "voice", "pronouns", "boundary"];

/// What a turn is told of the self. Goals are not in it: beats and a tool read those.
#[derive(Debug, Default)]
pub struct Portrait {
    /// In the order of their sections.
    pub traits: Vec<(Protected, Trait)>,
    pub marks: Marks,
    pub mood: Mood,
    /// Whether a request to replace a section waits for the agent.
    pub is_asked: bool,
}

impl Portrait {
    pub fn identity(&self, kind: &str) -> Option<&str> {
        let is_it = |(section, it): &&(Protected, Trait)| {
            *section == Protected::Identity && it.kind == kind
        };
        self.traits.iter().find(is_it).map(|(_, it)| it.text.as_str())
    }

    pub fn name(&self) -> &str {
        self.identity("name").unwrap_or(USUAL_NAME)
    }
}

impl Mind {
    pub async fn persona(&self, card: &Card, now: Timestamp) -> Result<Persona> {
        let portrait = self.portrait(card, true, now).await?;
        let (mut view, mut sections) = (self.store.read_mind().await?, Vec::new());
        for section in Protected::ALL {
            let contents = Contents::load(&mut view, section, card).await?;
            sections.push(PersonaSection {
                section,
                digest: contents.digest(),
                from_character: !contents.is_own(),
                foreign: contents.is_foreign(),
                traits: contents.traits(),
            });
        }
        let lineage = view.value(LINEAGE).await?;
        Ok(Persona { name: portrait.name().to_owned(), lineage, mood: portrait.mood, sections })
    }

    pub async fn portrait(
        &self,
        card: &Card,
        is_for_operator: bool,
        now: Timestamp,
    ) -> Result<Portrait> {
        let (mut view, mut portrait) = (self.store.read_mind().await?, Portrait::default());
        for contents in Contents::load_all_but_goals(&mut view, card).await? {
            let mut traits = contents.traits();
            if contents.is_own() && !is_for_operator {
                traits.retain(|it| PUBLIC.contains(&it.kind.as_str()));
            }
            portrait.marks.foreign |= contents.is_foreign() && !traits.is_empty();
            portrait.traits.extend(traits.into_iter().map(|it| (contents.section, it)));
        }
        let mood: Option<(Mood, Timestamp)> = view.value(MOOD).await?;
        portrait.mood = mood.filter(|(_, since)| now < *since + MOOD_LASTS).unwrap_or_default().0;
        let open = ReplacementState::OPEN.map(|state| state.to_string());
        portrait.is_asked =
            is_for_operator && !view.entries::<Request>(&[&open[0], &open[1]]).await?.is_empty();
        Ok(portrait)
    }

    pub async fn set_mood(&self, mood: Mood, now: Timestamp) -> Result {
        let mut transaction = self.store.change_mind().await?;
        transaction.set_value(MOOD, &(mood, now)).await?;
        Ok(transaction.commit().await?)
    }

    /// An operator has read the sections with these digests, and they are foreign no more.
    pub async fn vouch(&self, digests: &[String], card: &Card, now: Timestamp) -> Result {
        let mut transaction = self.store.change_mind().await?;
        let all = Contents::load_all_but_goals(&mut transaction, card).await?;
        if !digests.iter().all(|digest| all.iter().any(|it| it.digest() == *digest)) {
            return Err(MindError::Decided("a section has changed since it was shown".to_owned()));
        }
        for mut contents in all.into_iter().filter(Contents::is_foreign) {
            let digest = contents.digest();
            if digests.contains(&digest) {
                contents.make_own(false);
                contents.save(&mut transaction).await?;
                log(&mut transaction, "vouched", contents.section, &[("digest", digest)], now)
                    .await?;
            }
        }
        Ok(transaction.commit().await?)
    }
}
