//! A user's message, checked and ready to be stored.

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_contract::{
    Attachment, MAX_ATTACHED, MAX_ATTACHMENTS, MAX_MESSAGE, NewAttachment, NewTurn,
};
use hexis_documents::Hints;
use hexis_policy::flow::Marks;
use hexis_policy::links;
use hexis_store::Intake;
use hexis_text as text;
use hexis_tools::nodes::transcribe_note;
use hexis_tools::{Image, Services};
use infer::MatcherType::{Audio, Video};
use uuid::Uuid;

use crate::BrainError;
use crate::provider::Picture;

const MAX_NAME: usize = 255;
const IMAGES: [&str; 4] = ["png", "jpg", "webp", "gif"];
/// In pixels: the most that any provider takes.
const KEPT_EDGE: u32 = 3072;

#[derive(Default)]
pub(crate) struct Incoming {
    pub text: String,
    /// The names of the attachments, if nothing else was sent. They title a new conversation.
    pub title: Option<String>,
    /// What the text and the images bring.
    pub intake: Intake,
    pub images: Vec<(Attachment, Vec<u8>)>,
}

impl Incoming {
    /// Only the message itself is the operator's own writing.
    pub async fn written(
        NewTurn { message, input, attachments, .. }: NewTurn,
        services: &Services,
        asker: &str,
    ) -> Result<Self, BrainError> {
        if attachments.len() > MAX_ATTACHMENTS {
            return Err(BrainError::Invalid(format!(
                "a message takes at most {MAX_ATTACHMENTS} attachments"
            )));
        } else if attachments.iter().map(|it| it.base64.len() / 4 * 3).sum::<usize>()
            > MAX_ATTACHED + 8
        {
            let most = MAX_ATTACHED >> 20;
            return Err(BrainError::Invalid(format!(
                "a message's attachments take at most {most} MiB"
            )));
        }
        let marks = Marks { foreign: input.is_some() || !attachments.is_empty(), private: false };
        let intake = Intake { marks, links: links::typed_in(&message) };
        let mut incoming = Self { text: message, intake, ..Self::default() };
        incoming.text.extend(input.iter().flat_map(|input| ["\n\n", input]));
        if incoming.text.trim().is_empty() {
            incoming.title = Some(text::join(attachments.iter().map(|it| &it.name)));
        }
        for attachment in attachments {
            let name = text::quote(&attachment.name.chars().take(MAX_NAME).collect::<String>());
            let attached = incoming.attach(attachment, services, asker).await;
            attached.map_err(|why| BrainError::Invalid(format!("cannot attach {name}: {why}")))?;
        }
        if incoming.text.trim().is_empty() && !incoming.images.is_empty() {
            let names = text::join(incoming.images.iter().map(|(image, _)| &image.name));
            incoming.text = format!("Attached: {names}");
        }
        Ok(incoming)
    }

    pub fn check(&self) -> Result<(), BrainError> {
        if self.text.trim().is_empty() || self.text.len() > MAX_MESSAGE {
            let limit = MAX_MESSAGE / 1024;
            return Err(BrainError::Invalid(format!(
                "a message takes some text, and at most {limit} KiB"
            )));
        }
        Ok(())
    }

    async fn attach(
        &mut self,
        NewAttachment { name, base64 }: NewAttachment,
        services: &Services,
        asker: &str,
    ) -> Result<(), String> {
        if !(1..=MAX_NAME).contains(&name.chars().count()) {
            return Err(format!("a name takes 1 to {MAX_NAME} characters"));
        }
        let bytes =
            BASE64_STANDARD.decode(base64).map_err(|why| format!("it is not base64: {why}"))?;
        let kind = infer::get(&bytes);
        if kind.is_some_and(|kind| IMAGES.contains(&kind.extension())) {
            // Written anew, it has none of the places and times that a camera notes.
            let picture =
                Picture::of(Image(bytes), KEPT_EDGE).await.map_err(|why| why.to_string())?;
            let (media_type, bytes) = picture.into_file();
            self.images.push((
                Attachment { id: Uuid::new_v4(), name: text::escape(&name), media_type },
                bytes,
            ));
            return Ok(());
        }
        let is_text = |text: &&str| {
            !text.starts_with("%PDF-") && !text.starts_with(r"{\rtf") && !text.contains('\0')
        };
        let is_sound = |kind: infer::Type| matches!(kind.matcher_type(), Audio | Video);
        // `infer` knows an MP3 with no tag only in its commonest form.
        let is_mp3 = matches!(bytes[..], [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, ..]);
        let (what, words) = match str::from_utf8(&bytes).ok().filter(is_text) {
            Some(contents) => {
                ("attached file", contents.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
            }
            // A byte order mark for UTF-16 also looks like the start of an MP3.
            None if is_mp3 || (kind.is_some_and(is_sound) && !bytes.starts_with(b"\xff\xfe")) => {
                match transcribe_note(&services.nodes, &bytes, asker)
                    .await
                    .map_err(|why| why.to_string())?
                {
                    words if words.is_empty() => return Err("no words were heard in it".to_owned()),
                    words => ("words of the attached recording", words),
                }
            }
            None => {
                let hints = Hints { name: name.clone(), ..Hints::default() };
                ("text of the attached document", services.documents.text_of(&bytes, &hints).await?)
            }
        };
        let gap = if self.text.is_empty() { "" } else { "\n\n" };
        self.text += &format!("{gap}The {what} {}:\n{words}", text::quote(&name));
        if self.text.len() > MAX_MESSAGE {
            let most = MAX_MESSAGE >> 10;
            return Err(format!(
                "a message and the text of its files take at most {most} KiB. Ingest a longer one as a document"
            ));
        }
        Ok(())
    }
}
