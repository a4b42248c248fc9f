"use strict";

// Sorts and filters the table of the project's files. Only a page of rows is in the document at a time.
function enliven(section) {
  const PAGE = 100;
  const body = section.querySelector("tbody");
  const headers = [...section.querySelectorAll("th")];
  const filter = section.querySelector("input");
  const status = section.querySelector("[role=status]");
  const more = section.querySelector(".paging button");
  const collator = new Intl.Collator("en", { numeric: true });
  const rows = [...body.rows].map((element) => {
    const [path, ...figures] = [...element.cells].map((cell) => cell.textContent);
    return { element, keys: [path, ...figures.map((text) => parseFloat(text.replaceAll(",", "")))] };
  });
  let limit = PAGE;

  function show() {
    const wanted = filter.value.trim().toLowerCase();
    const matches = rows.filter((row) => row.keys[0].toLowerCase().includes(wanted));
    body.replaceChildren(...matches.slice(0, limit).map((row) => row.element));
    more.hidden = matches.length <= limit;
    if (!matches.length) status.textContent = "No file matches.";
    else if (more.hidden) status.textContent = "";
    else status.textContent = `Showing ${limit.toLocaleString("en")} of ${matches.length.toLocaleString("en")} files.`;
  }

  function sort(column, order) {
    const sign = order === "ascending" ? 1 : -1;
    rows.sort((first, second) => {
      const [a, b] = [first.keys[column], second.keys[column]];
      if (column === 0) return sign * collator.compare(a, b);
      // Cells without a figure come last in either order.
      return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0;
    });
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[column].setAttribute("aria-sort", order);
    show();
  }

  headers.forEach((header, column) => {
    const button = header.querySelector("button");
    const opposite = { ascending: "descending", descending: "ascending" };
    button.addEventListener("click", () => {
      sort(column, opposite[header.getAttribute("aria-sort")] ?? button.dataset.first);
    });
  });
  filter.addEventListener("input", () => {
    limit = PAGE;
    show();
  });
  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  body.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link) document.querySelector(link.hash).open = true;
  });
  filter.hidden = rows.length <= 10;
  show();
  section.classList.add("paged");
}

document.querySelectorAll("#project").forEach(enliven);
