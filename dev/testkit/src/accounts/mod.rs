//! Real mail and calendar servers, and stand-ins for the services that cannot be reached from a test.

mod asana;
mod authority;
mod dovecot;
mod internet;
mod oauth;
mod radicale;
mod todoist;

pub use self::asana::Asana;
pub use self::authority::Authority;
pub use self::dovecot::{Delivered, Dovecot};
pub use self::internet::{Answer, Internet};
pub use self::oauth::Issuer;
pub use self::radicale::Radicale;
pub use self::todoist::Todoist;

pub const ADDRESS: &str = "me@example.test";
/// With all that a protocol must quote.
pub const PASSWORD: &str = "pä55 \"w0rd\\{7}";
pub const TOKEN: &str = "0123456789abcdef0123456789abcdef01234567";
