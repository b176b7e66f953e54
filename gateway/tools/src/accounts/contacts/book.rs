//! How cards, edits and merges change the list of contacts.

use std::collections::{BTreeSet, HashMap};

use hexis_accounts::vobject::Card;
use hexis_contract::{Contact, ContactChanges, ContactFields};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use uuid::Uuid;

use crate::ToolError;

/// The source of cards that came in a file. No account has such a name.
pub(super) const FILE: &str = "a file";
/// In `learned_from`, for a contact that the agent has made or changed.
pub(super) const AGENT: &str = "the agent";
const MAX_CONTACTS: usize = 20_000;

/// Runs `edit`, and says what it did.
pub(super) fn counting(
    all: &mut Vec<Contact>,
    edit: impl FnOnce(&mut Vec<Contact>) -> Result<(), ToolError>,
) -> Result<ContactChanges, ToolError> {
    let mut before: HashMap<_, _> = all.iter().map(|it| (it.id, it.fields.clone())).collect();
    edit(all)?;
    if all.len() > MAX_CONTACTS {
        return Err(format!(
            "there would be more than {MAX_CONTACTS} contacts, so nothing was changed"
        )
        .into());
    }
    let mut changes = ContactChanges::default();
    for contact in all.iter() {
        match before.remove(&contact.id) {
            None => changes.added += 1,
            Some(old) => changes.changed += u32::from(old != contact.fields),
        }
    }
    Ok(ContactChanges { removed: before.len() as u32, ..changes })
}

/// Brings in the cards of one source. If they are all that it has, `is_whole`, its others go.
pub(super) fn absorb(all: &mut Vec<Contact>, source: &str, cards: Vec<Card>, is_whole: bool) {
    let (mut by_key, mut by_handle) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for (place, contact) in all.iter().enumerate() {
        by_key.extend(contact.cards.keys().map(|key| (key.clone(), place)));
        handles(&contact.fields)
            .for_each(|handle| by_handle.entry(handle).or_default().push(place));
    }
    let mut seen = BTreeSet::new();
    for Card { uid, name, emails, phones, company, role, notes, tags } in cards {
        let new = ContactFields { name, emails, phones, company, role, notes, tags };
        let own = if uid.is_empty() {
            format!("{} {}", new.name, handles(&new).next().unwrap_or_default())
        } else {
            uid
        };
        let key = format!("{source}/{own}");
        // A family may share an address or a number, so it takes the name too.
        let is_same = |place: &&usize| {
            is_only_seen(&all[**place]) || fold(&all[**place].fields.name) == fold(&new.name)
        };
        let alike = handles(&new)
            .filter_map(|handle| by_handle.get(&handle))
            .flatten()
            .find(is_same)
            .copied();
        let place = by_key.get(&key).copied().or(alike).unwrap_or_else(|| {
            all.push(blank());
            all.len() - 1
        });
        handles(&new).for_each(|handle| by_handle.entry(handle).or_default().push(place));
        by_key.insert(key.clone(), place);
        let contact = &mut all[place];
        if is_only_seen(contact) {
            contact.fields.name.clear();
        }
        let old = contact.cards.insert(key.clone(), new.clone()).unwrap_or_default();
        follow(contact, &old, &new);
        seen.insert(key);
    }
    if is_whole {
        drop_cards(all, |key| source_of(key) == source && !seen.contains(key));
    }
}

pub(super) fn keep_sources(all: &mut Vec<Contact>, sources: &BTreeSet<&str>) {
    drop_cards(all, |key| !sources.contains(source_of(key)));
}

/// Adds the people whose addresses no contact has. It changes none, since anybody can claim a name.
pub(super) fn add_seen(all: &mut Vec<Contact>, source: &str, people: Vec<(String, String)>) {
    let mut known: BTreeSet<_> = all.iter().flat_map(|it| handles(&it.fields)).collect();
    for (name, address) in
        people.into_iter().filter(|(_, address)| known.insert(address.to_lowercase()))
    {
        let name =
            Some(name.trim().chars().take(100).collect()).filter(|it: &String| !it.is_empty());
        let fields = ContactFields {
            name: name.unwrap_or(address.clone()),
            emails: vec![address],
            ..ContactFields::default()
        };
        all.push(Contact { fields, learned_from: vec![source.to_owned()], ..blank() });
    }
}

/// Nothing of `other` is lost: what `kept` has no place for goes into its notes.
pub(super) fn merge(kept: &mut Contact, other: Contact) {
    let (own, more) = (kept.fields.clone(), &other.fields);
    follow(kept, &ContactFields::default(), more);
    let texts = [
        (&own.name, &more.name),
        (&own.company, &more.company),
        (&own.role, &more.role),
        (&own.notes, &more.notes),
    ];
    for (_, lost) in
        texts.into_iter().filter(|(own, more)| !own.is_empty() && !more.is_empty() && own != more)
    {
        kept.fields.notes = format!("{}\nAlso: {lost}", kept.fields.notes).trim().to_owned();
    }
    kept.cards.extend(other.cards);
    kept.learned_from.extend(other.learned_from);
    note_edit(kept);
}

pub(super) fn note_edit(contact: &mut Contact) {
    contact.learned_from.push(AGENT.to_owned());
    contact.learned_from.sort();
    contact.learned_from.dedup();
}

/// By name, but those first whose name has the words and that are more than seen somewhere.
pub(super) fn search(mut all: Vec<Contact>, query: &str) -> Vec<Contact> {
    let (query, number) =
        (fold(query), digits(query).filter(|_| !query.contains(char::is_alphabetic)));
    let has_all = |text: &str| query.split_whitespace().all(|word| text.contains(word));
    all.retain(|Contact { fields: it, .. }| {
        let texts = [&it.name, &it.company, &it.role, &it.notes]
            .into_iter()
            .chain(&it.emails)
            .chain(&it.tags);
        let is_number = |phone: &String| {
            digits(phone).zip(number.as_ref()).is_some_and(|(own, asked)| own.contains(asked))
        };
        has_all(&fold(&Vec::from_iter(texts.map(String::as_str)).join(" ")))
            || it.phones.iter().any(is_number)
    });
    all.sort_by_cached_key(|it| {
        let name = fold(&it.fields.name);
        (!has_all(&name), !query.is_empty() && is_only_seen(it), name)
    });
    all
}

pub(super) fn blank() -> Contact {
    Contact {
        id: Uuid::new_v4(),
        fields: ContactFields::default(),
        cards: [].into(),
        learned_from: Vec::new(),
    }
}

/// What a card has changed changes the contact, but for a text that was set here.
fn follow(contact: &mut Contact, old: &ContactFields, new: &ContactFields) {
    let ContactFields { name, emails, phones, company, role, notes, tags } = &mut contact.fields;
    for (own, old, new) in [
        (name, &old.name, &new.name),
        (company, &old.company, &new.company),
        (role, &old.role, &new.role),
        (notes, &old.notes, &new.notes),
    ] {
        if own == old || (own.is_empty() && old != new) {
            own.clone_from(new);
        }
    }
    let is_on_a_card = |item: &String| {
        contact
            .cards
            .values()
            .any(|it| [&it.emails, &it.phones, &it.tags].iter().any(|all| all.contains(item)))
    };
    for (own, old, new) in [
        (emails, &old.emails, &new.emails),
        (phones, &old.phones, &new.phones),
        (tags, &old.tags, &new.tags),
    ] {
        own.retain(|item| !old.contains(item) || is_on_a_card(item));
        for item in new.iter().filter(|item| !old.contains(item)) {
            if !own.iter().any(|it| it.eq_ignore_ascii_case(item)) {
                own.push(item.clone());
            }
        }
    }
}

/// A contact goes with its last card, unless the agent has written to it.
fn drop_cards(all: &mut Vec<Contact>, is_gone: impl Fn(&str) -> bool) {
    all.retain_mut(|contact| {
        let had = contact.cards.len();
        contact.cards.retain(|key, _| !is_gone(key));
        had == 0 || !is_only_seen(contact)
    });
}

fn source_of(key: &str) -> &str {
    key.split('/').next().unwrap_or_default()
}

/// Whether nothing stands behind it but a mail's header or an invitation.
fn is_only_seen(contact: &Contact) -> bool {
    contact.cards.is_empty() && !contact.learned_from.iter().any(|it| it == AGENT)
}

/// What a person is reached by, as it is compared.
fn handles(fields: &ContactFields) -> impl Iterator<Item = String> {
    fields
        .emails
        .iter()
        .map(|it| it.to_lowercase())
        .chain(fields.phones.iter().filter_map(|it| digits(it)))
}

/// Without a leading 0, which a number loses after its country's code.
fn digits(number: &str) -> Option<String> {
    let digits: String =
        number.chars().filter(char::is_ascii_digit).skip_while(|it| *it == '0').collect();
    Some(digits).filter(|it| it.len() >= 3)
}

fn fold(text: &str) -> String {
    text.trim().nfd().filter(|it| !is_combining_mark(*it)).flat_map(char::to_lowercase).collect()
}
