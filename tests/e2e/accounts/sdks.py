"""Asks the stand-ins for Todoist and Asana what Hexis asks them, through each service's own SDK."""

import os
import sys

import asana
from todoist_api_python.api import TodoistAPI

token = sys.argv[1]
todoist = TodoistAPI(token)
assert [it.name for page in todoist.get_projects(limit=200) for it in page][-1] == "Work"
task = todoist.add_task(
    "Mow", project_id="pGarden", due_string="2027-05-01", priority=4, labels=["out"]
)
assert str(todoist.get_task(task.id).due.date) == "2027-05-01"
assert [it.id for page in todoist.get_tasks(project_id="pGarden", limit=200) for it in page]
assert not [it for page in todoist.filter_tasks(query="no date", limit=200) for it in page]
assert todoist.complete_task(task.id)

settings = asana.Configuration()
settings.access_token = token
settings.proxy, settings.ssl_ca_cert = os.environ["HTTPS_PROXY"], os.environ["SSL_CERT_FILE"]
client = asana.ApiClient(settings)
assert len(list(asana.WorkspacesApi(client).get_workspaces({"limit": 100}))) == 2
asked = {"workspace": "2", "archived": "false", "limit": 100}
assert len(list(asana.ProjectsApi(client).get_projects(asked))) == 230
new = {"name": "Plan", "due_on": "2027-05-01", "projects": ["1229"]}
assert asana.TasksApi(client).create_task({"data": new}, {})["gid"] == "77"
