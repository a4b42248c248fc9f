// Shows the place that the address names, steps through the gaps, and keeps Back working.

const stepper = document.querySelector(".stepper");
const [previousButton, nextButton] = stepper.querySelectorAll("button");
const message = document.getElementById("message");
const verdictTitle = document.title;
let place; // the one on show
let neighbours = {}; // the links to the gaps before and after it

// A link from another run may name a file that has since left the change, or the project.
function resolved({ view, path, start, end }) {
  const inChange = changedFiles.has(path);
  const inProject = project?.files.has(path);
  if (inChange && (view === "change" || !inProject)) return { view: "change", path, start, end };
  if (inProject) return { view: "project", path, start, end };
  const remark = path && `This run has no coverage data for ${path}.`;
  if (!project || (!path && view !== "project")) return { view: "change", remark };
  const folder = project.nearestFolder(path.endsWith("/") ? path : `${path}/`);
  return { view: "project", folder, remark: ![path, `${path}/`].includes(folder) && remark };
}

// Draws the place. Returns the element to bring into view, if it is not the top of the page, and the file's code.
function draw() {
  const browsing = place.view === "project";
  document.body.classList.toggle("browsing", browsing);
  document.querySelector(".crumbs")?.setAttribute("aria-level", browsing ? 1 : 2);
  if (browsing && place.path) return { code: project.showFile(place.path) };
  project?.showFolder(place.folder ?? "");
  const file = changedFiles.get(place.path);
  return file ? { target: file.box, code: file.open() } : {};
}

// `scroll` is where the reader had scrolled to, on coming back; true to find the place; false to stay.
function show(scroll) {
  place = resolved(placeOf(location.hash));
  const { target, code } = draw();
  const rows = place.start ? code.reveal(place.start, place.end) : [];
  for (const row of document.querySelectorAll(".chosen")) row.classList.remove("chosen");
  for (const row of rows) row.classList.add("chosen");
  const noLine = place.start && !rows.length && `${place.path} has no line ${place.start} in this run.`;
  message.textContent = place.remark || noLine || "";
  const name = place.path ?? place.folder;
  document.title = name ? `${name} · ${verdictTitle}` : verdictTitle;
  markCurrentLinks();
  findNeighbours();

  // Focus follows, so that Tab and screen readers go on from the new place.
  const heading = document.querySelector(place.view === "project" ? ".crumbs" : "h1");
  (rows[0] ?? target?.firstElementChild ?? heading).focus({ preventScroll: true });
  if (scroll === true && (rows[0] ?? target)) (rows[0] ?? target).scrollIntoView();
  else if (scroll !== false) scrollTo(0, scroll === true ? 0 : scroll);
}

function markCurrentLinks() {
  for (const anchor of document.querySelectorAll(".tabs a, .file-list a")) {
    const named = placeOf(anchor.hash);
    const isCurrent = named.view === place.view && (!named.path || named.path === place.path);
    anchor.setAttribute("aria-current", isCurrent);
  }
}

// Under the verdict, the gaps are the change's. In a file of the project, they are that file's.
function findNeighbours() {
  const files = place.view === "change" ? data.changed : place.path ? [project.files.get(place.path)] : [];
  const here = files.findIndex((file) => file.path === place.path);
  const gaps = files.flatMap((file, index) => file.gaps.map(([start, end]) => ({ index, file, start, end })));
  const order = (gap) => gap.index - here || gap.start - place.start || gap.end - place.end;
  const linkTo = (gap) => gap && link(place.view, gap.file.path, gap.start, gap.end);
  // Both directions wrap around.
  neighbours = {
    previous: linkTo(gaps.findLast((gap) => order(gap) < 0) ?? gaps.at(-1)),
    next: linkTo(gaps.find((gap) => order(gap) > 0) ?? gaps[0]),
  };
  const current = gaps.findIndex((gap) => order(gap) === 0) + 1;
  stepper.hidden = !gaps.length;
  stepper.querySelector("[role=status]").textContent = current
    ? `Gap ${thousands(current)} of ${thousands(gaps.length)}`
    : counted(gaps.length, "gap");
}

function rememberScroll() {
  history.replaceState({ scroll: scrollY }, "");
}

function go(hash, scroll = true) {
  if (hash !== location.hash) {
    rememberScroll();
    history.pushState(null, "", hash);
  }
  show(scroll);
}

function step(button, direction) {
  if (!neighbours[direction]) return;
  go(neighbours[direction]);
  button?.focus({ preventScroll: true }); // so that Enter steps again
}

previousButton.addEventListener("click", () => step(previousButton, "previous"));
nextButton.addEventListener("click", () => step(nextButton, "next"));

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='#']");
  const isLine = anchor?.matches(".number");
  if (!anchor || event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && !isLine)) return;
  event.preventDefault();
  const { view, path, start } = placeOf(anchor.hash);
  if (event.shiftKey && path === place.path && place.start) {
    go(link(view, path, Math.min(start, place.start), Math.max(start, place.start)), false);
  } else {
    go(anchor.hash, !isLine);
  }
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input[type=search]")) return;
  const direction = { n: "next", p: "previous" }[event.key];
  if (direction) step(null, direction);
  if (event.key === "/" && project) {
    event.preventDefault();
    if (place.folder === undefined) go(link("project", ""));
    project.filter.focus();
  }
});

history.scrollRestoration = "manual";
addEventListener("popstate", () => show(history.state?.scroll ?? true));
addEventListener("beforeunload", rememberScroll);
openFirstFiles();
// A reload may bring a new run, in which a named place has moved.
show(placeOf(location.hash).path ? true : (history.state?.scroll ?? true));
