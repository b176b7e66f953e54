//! What each scope of a token allows.

use hexis_policy::scope::Scope::{self, Admin, Read, Run};
use hexis_policy::scope::allows;

#[test]
fn a_scope_allows_itself_and_what_is_below_it_and_no_more() {
    for (held, expected) in [
        (&[][..], [false, false, false]),
        (&[Read], [true, false, false]),
        (&[Run], [true, true, false]),
        (&[Read, Run], [true, true, false]),
        (&[Admin], [true, true, true]),
    ] {
        let scopes = held.iter().copied().collect();
        assert_eq!([Read, Run, Admin].map(|needed| allows(&scopes, needed)), expected, "{held:?}");
    }
}

#[test]
fn a_scope_is_typed_as_it_is_shown_and_no_other_word_is_one() {
    for (scope, word) in [(Read, "read"), (Run, "run"), (Admin, "admin")] {
        assert_eq!((scope.to_string().as_str(), word.parse()), (word, Ok(scope)));
    }
    for word in ["", "*", "all", "read,run"] {
        assert!(word.parse::<Scope>().unwrap_err().to_string().contains("read, run and admin"));
    }
}
