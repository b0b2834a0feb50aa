"""The browser workbench and the listeners' pages: parse, call, show."""
