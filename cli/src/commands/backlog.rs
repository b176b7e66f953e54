//! `hexis backlog`.

use hexis_contract::api::{ChangeTodo, CreateTodo, DeleteTodo, ListTodos};
use hexis_contract::{Todo, TodoEdit, TodoOwner, TodoPriority, TodoQuery, TodoStatus};

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;
use crate::values::Id;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the open items, the most urgent first
    List {
        /// Also those that are done or cancelled
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Add an item
    Add {
        title: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change an item
    Update {
        #[command(flatten)]
        id: Id,
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Mark an item as done
    Done(Id),
    /// Delete an item. Its steps stay
    Delete(Id),
}

#[derive(clap::Args)]
pub struct Fields {
    #[arg(short, long, value_name = "TEXT")]
    description: Option<String>,
    /// todo, in_progress, done, blocked or cancelled
    #[arg(long)]
    status: Option<TodoStatus>,
    /// urgent, high, normal or low
    #[arg(long)]
    priority: Option<TodoPriority>,
    /// user, agent or shared. Beats work on the last two
    #[arg(long)]
    owner: Option<TodoOwner>,
    /// The item that it is a step of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    #[arg(long = "tag", value_name = "TAG")]
    tags: Option<Vec<String>>,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        let put =
            |id: Option<Id>,
             title,
             Fields { description, status, priority, owner, parent, tags, format }| {
                let edit = TodoEdit {
                    title,
                    description,
                    status,
                    priority,
                    owner,
                    parent,
                    tags,
                    checkpoint: None,
                };
                let item = match id {
                    Some(Id { id }) => client.call(ChangeTodo(id, edit))?,
                    None => client.call(CreateTodo(edit))?,
                };
                format.print(&item, |item| print(std::slice::from_ref(item)))
            };
        match self {
            Self::List { all, format } => format
                .print(&client.all(ListTodos(TodoQuery { all, ..TodoQuery::default() }))?, |all| {
                    print(all)
                }),
            Self::Add { title, fields } => put(None, Some(title), fields),
            Self::Update { id, title, fields } => put(Some(id), title, fields),
            Self::Done(Id { id }) => print(&[client.call(ChangeTodo(
                id,
                TodoEdit { status: Some(TodoStatus::Done), ..TodoEdit::default() },
            ))?]),
            Self::Delete(Id { id }) => {
                client.call(DeleteTodo(id))?;
                say!("Deleted the item.");
                Ok(())
            }
        }
    }
}

fn print(all: &[Todo]) -> Result {
    if all.is_empty() {
        tell!("There is nothing to do. To add an item, run: hexis backlog add TITLE");
        return Ok(());
    }
    let mut table = Table::headed(["ID", "STATUS", "PRIORITY", "OWNER", "TITLE"]);
    for Todo { id, status, priority, owner, title, parent, .. } in all {
        let step =
            parent.map(|id| format!(" (a step of {:.8})", id.to_string())).unwrap_or_default();
        table.row([
            &format!("{:.8}", id.to_string()),
            status,
            priority,
            owner,
            &format!("{title}{step}"),
        ]);
    }
    table.print()
}
