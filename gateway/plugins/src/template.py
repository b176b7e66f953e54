"""A Hexis plugin. After each change, run: hexis plugins reload"""


def greet(name: str = "", **_: object) -> dict:
    return {"ok": True, "result": f"Hello, {name}."}


def register(api) -> None:
    api.register_tool(
        name="NAME",
        description="Greet somebody by name.",
        func=greet,
        input_schema={
            "type": "object",
            "properties": {"name": {"type": "string", "description": "Whom to greet"}},
            "required": ["name"],
        },
    )
