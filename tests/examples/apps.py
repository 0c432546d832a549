"""Two web apps that other people wrote, each sound or broken underneath: `python -m tests.examples.apps NAME PORT`."""

import sqlite3
import sys
import tempfile
from pathlib import Path

BOOKS = [("Frankenstein", "Mary Shelley", 1818), ("Emma", "Jane Austen", 1815), ("Persuasion", "Jane Austen", 1817)]


def datasette(port, broken, folder):
    from datasette.cli import cli

    with sqlite3.connect(folder / "library.db") as database:
        # The broken library has an empty index, so its search finds nothing.
        database.execute("create table books (title text, author text, year integer)")
        database.execute('create virtual table books_fts using fts5(title, author, content="books")')
        database.executemany("insert into books values (?, ?, ?)", BOOKS)
        if not broken:
            database.execute("insert into books_fts (books_fts) values ('rebuild')")
    cli(["serve", str(folder / "library.db"), "--host", "127.0.0.1", "--port", str(port)])


def flask_admin(port, broken, folder):
    from flask import Flask
    from flask_admin import Admin
    from flask_admin.contrib.sqla import ModelView
    from flask_sqlalchemy import SQLAlchemy

    app = Flask(__name__)
    app.config.update(SECRET_KEY="for tests", SQLALCHEMY_DATABASE_URI=f"sqlite:///{folder}/admin.db")
    db = SQLAlchemy(app)

    class Book(db.Model):
        id = db.Column(db.Integer, primary_key=True)
        title = db.Column(db.String(80), nullable=False)
        shelf = db.Column(db.Enum("Fiction", "Poetry", name="shelf"))
        lent = db.Column(db.Boolean)

    class Books(ModelView):
        def on_model_change(self, form, model, is_created):
            if broken:  # It says that the record was created, and saves nothing.
                db.session.expunge(model)

    Admin(app, name="Library").add_view(Books(Book, db))
    with app.app_context():
        db.create_all()
    app.run("127.0.0.1", port)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"datasette": datasette, "flask-admin": flask_admin}[sys.argv[1]](
            int(sys.argv[2]), "--broken" in sys.argv, Path(scratch)
        )
