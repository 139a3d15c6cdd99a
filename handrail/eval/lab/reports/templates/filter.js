const search = document.getElementById("search");
const filters = [...document.querySelectorAll("[data-filter]")];
const courses = [...document.querySelectorAll(".course")].map((node) => ({
  node,
  words: node.textContent.toLowerCase(),
}));

function fits(node, { dataset: { filter }, value }) {
  const own = node.dataset[filter];
  return !value || (filter === "events" ? own.split(" ").includes(value) : own === value);
}

function show() {
  const wanted = search.value.toLowerCase().trim();
  for (const { node, words } of courses) {
    node.hidden = !(words.includes(wanted) && filters.every((each) => fits(node, each)));
  }
  const found = courses.filter(({ node }) => !node.hidden);
  document.getElementById("found").value = `${found.length} of ${courses.length}`;
  if (found.length === 1) found[0].node.open = true;
}

for (const control of [search, ...filters]) control.addEventListener("input", show);
for (const link of document.querySelectorAll("[data-show]")) {
  link.addEventListener("click", () => {
    document.querySelector("[data-filter=arm]").value = link.dataset.show;
    show();
  });
}
show();
