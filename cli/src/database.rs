//! Which database an instance uses, and which ones a command must not take for it.

use std::time::{Duration, Instant};

use hexis_instance::task::Task;
use hexis_instance::{Database, Settings};

use crate::home::Home;
use crate::service::Service;
use crate::{Result, gateway_program};

/// Keeps a password off the command line, where other users can read it.
pub const VARIABLE: &str = "HEXIS_DATABASE";

// No doc comment, which would become the description of each command that has the flag.
#[derive(clap::Args)]
pub struct DatabaseFlag {
    /// postgres://USER:PASSWORD@HOST/NAME, or sqlite [default: the one that `hexis up` remembered]
    #[arg(long, value_name = "URL", env = VARIABLE, hide_env_values = true)]
    pub database: Option<String>,
}

#[derive(clap::Args)]
pub struct DsnFlag {
    /// Work in the instance that uses this database. Its password may be left out
    #[arg(long, value_name = "URL")]
    pub dsn: Option<String>,
}

/// The instance that uses the database `named`. With `is_chosen`, only `home` may.
pub fn owner(home: Home, is_chosen: bool, named: &str) -> Result<Home> {
    let database = parse(&home, named)?;
    if uses(&home, &database) {
        return Ok(home);
    }
    match home.all().into_iter().find(|other| uses(other, &database)) {
        Some(other) if is_chosen => Err(format!(
            "{database} belongs to the instance {}, and not to {}",
            other.instance.name(),
            home.instance.name()
        )
        .into()),
        Some(other) => Ok(other),
        None => Err(format!(
            "no instance here uses {database}. To make one, run: hexis instance import NAME --database URL"
        )
        .into()),
    }
}

fn uses(home: &Home, database: &Database) -> bool {
    let running = home.instance.gateway().holder().ok().flatten();
    planned(home).is_some_and(|own| own.is_same(database))
        || running.is_some_and(|running| is_named(home, database, &running.database))
}

/// What the env file of the gateway's service names.
pub fn of_service(home: &Home) -> Result<Option<String>> {
    let service = Service::gateway(home);
    Ok(if service.is_installed() { service.environment()?.remove(VARIABLE) } else { None })
}

pub fn parse(home: &Home, named: &str) -> Result<Database> {
    let database = Some(named.to_owned());
    Ok(home.instance.database(&Settings { database, ..Settings::default() })?)
}

pub fn is_named(home: &Home, database: &Database, name: &str) -> bool {
    parse(home, name).is_ok_and(|named| named.is_same(database))
}

/// The settings of the instance's gateway when it next starts, with the database that is `given`.
pub fn settings(home: &Home, given: Option<String>) -> Result<Settings> {
    let fixed = of_service(home)?;
    if let (Some(fixed), Some(given)) = (&fixed, &given) {
        let (fixed, given) = (parse(home, fixed)?, parse(home, given)?);
        if !fixed.is_same(&given) {
            let file = Service::gateway(home).record()?.env_file.unwrap_or_default();
            return Err(format!(
                "the gateway's service takes {fixed} from {}, and would not use {given}. \
                 Change {VARIABLE} in that file.",
                file.display()
            )
            .into());
        }
    }
    let database = given.or(fixed);
    Ok(Settings { database, ..Settings::default() }.over(home.instance.settings()?))
}

/// The one that the instance's gateway will use, if that can be told.
pub fn planned(home: &Home) -> Option<Database> {
    home.instance.database(&settings(home, None).ok()?).ok()
}

/// Two instances on one database would not be apart.
pub fn refuse_shared(home: &Home, database: &Database) -> Result {
    let uses_it =
        |other: &Home| other.instance.name() != home.instance.name() && uses(other, database);
    match home.all().into_iter().find(uses_it) {
        Some(other) => Err(format!(
            "{database} belongs to the instance {}. Name another with --database.",
            other.instance.name()
        )
        .into()),
        None => Ok(()),
    }
}

/// Fails unless all that is in the database of `settings` is this instance's to delete.
pub fn claim(home: &Home, settings: &Settings) -> Result {
    refuse_shared(home, &home.instance.database(settings)?)?;
    gateway_program::ask(&home.instance, &Task::Claim(settings.clone()))
}

/// Returns once the instance's database answers.
pub fn wait_for(home: &Home, seconds: u32) -> Result {
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    let settings = settings(home, None)?;
    loop {
        match is_used(home, &settings) {
            Ok(_) => return Ok(()),
            Err(why) if Instant::now() >= deadline => {
                return Err(format!(
                    "the database did not answer within {seconds} s, so nothing was set: {why}"
                )
                .into());
            }
            Err(_) => std::thread::sleep(Duration::from_millis(500)),
        }
    }
}

/// Whether the database of `settings` holds anything of Hexis's.
pub fn is_used(home: &Home, settings: &Settings) -> Result<bool> {
    Ok(gateway_program::ask::<i64>(&home.instance, &Task::Schema(settings.clone()))? > 0)
}
