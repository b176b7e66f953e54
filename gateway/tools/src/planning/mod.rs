//! Goals, schedules and the to-do list, for operators and the model alike.

mod backlog;
mod goals;
mod manage_backlog;
mod manage_goals;
mod manage_schedule;
mod schedules;

pub use self::backlog::Backlog;
pub use self::goals::Goals;
pub(crate) use self::manage_backlog::ManageBacklog;
pub use self::manage_backlog::describe as describe_todo;
pub(crate) use self::manage_goals::ManageGoals;
pub use self::manage_goals::{describe as describe_goal, intake as intake_of_goals};
pub(crate) use self::manage_schedule::ManageSchedule;
pub use self::schedules::{Schedules, order_of};
use crate::tool::Group;

const GROUP: Group = Group::core("planning");
