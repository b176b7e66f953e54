//! The user's accounts. Each is signed in to.

use hexis_contract::AccountTest;
use hexis_contract::api::ListAccounts;

use super::findings::Findings;
use crate::client::Client;
use crate::commands::accounts;
use crate::home::Home;

pub fn check(found: &mut Findings, home: &Home, setup: &Client) {
    let all = setup.all(ListAccounts::default()).unwrap_or_default();
    let tests =
        accounts::test(&setup.patient(), &Vec::from_iter(all.into_iter().map(|it| it.name)));
    for AccountTest { name, ok, detail } in
        found.pass("accounts", tests, &home.command("accounts test")).unwrap_or_default()
    {
        let (result, fix) = (
            if ok { Ok(&detail) } else { Err(&detail) },
            home.command(&format!("accounts test {name}")),
        );
        found.judge(&format!("account.{name}"), result, &fix);
    }
}
