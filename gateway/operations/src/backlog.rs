//! The to-do list.

use hexis_contract::api::{ChangeTodo, CreateTodo, DeleteTodo, ListTodos};
use hexis_contract::{Page, Paging, Todo, TodoQuery};
use hexis_policy::flow::Marks;

use crate::{Access, Result, page};

pub async fn list(gateway: Access, ListTodos(asked): ListTodos) -> Result<Page<Todo>> {
    let (TodoQuery { all, limit, cursor }, mut items) =
        (asked, gateway.brain.services.backlog.items().await?);
    items.retain(|item| all || item.status.is_open());
    Ok(page::slice(items, Paging { limit, cursor }))
}

pub async fn create(gateway: Access, CreateTodo(new): CreateTodo) -> Result<Todo> {
    Ok(gateway.brain.services.backlog.put(None, new, Marks::NONE).await?)
}

pub async fn change(gateway: Access, ChangeTodo(id, edit): ChangeTodo) -> Result<Todo> {
    Ok(gateway.brain.services.backlog.put(Some(&id), edit, Marks::NONE).await?)
}

pub async fn delete(gateway: Access, DeleteTodo(id): DeleteTodo) -> Result {
    Ok(gateway.brain.services.backlog.delete(&id).await?)
}
