const PAGE = 25;
const search = document.getElementById("search");
const more = document.getElementById("more");
const cases = [...document.querySelectorAll("article")].map((node) => ({
  node,
  words: node.textContent.toLowerCase(),
}));
let wanted = PAGE;

function show() {
  const terms = search.value.toLowerCase().split(/\s+/);
  let found = 0;
  for (const { node, words } of cases) {
    const matches = terms.every((term) => words.includes(term));
    found += matches;
    node.hidden = !matches || found > wanted;
  }
  document.getElementById("found").value = `${found} of ${cases.length}`;
  more.hidden = found <= wanted;
}

if (search) {
  search.addEventListener("input", () => {
    wanted = PAGE;
    show();
  });
  more.addEventListener("click", () => {
    wanted *= 4;
    show();
  });
  show();
}
