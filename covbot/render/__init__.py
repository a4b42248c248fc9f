"""From an outcome to text: JSON, Markdown, the terminal, HTML and SVG."""
