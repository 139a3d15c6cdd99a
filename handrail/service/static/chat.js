// Text reaches the page only through textContent, so it can never become markup.
const words = JSON.parse(document.body.dataset.words);
const limit = Number(document.body.dataset.limit);
const language = document.documentElement.lang;
const [log, status, error, box, download, erase, region, help, scroll] = [
  "log", "status", "error", "message", "download", "erase", "region", "help", "scroll",
].map((id) => document.getElementById(id));

// Kept for this tab alone, so that closing it leaves nothing on a shared device.
let session = JSON.parse(sessionStorage.getItem("session"));
// Off loopback the operator's link ends in #key=..., which a browser never sends to a server.
const givenKey = new URLSearchParams(location.hash.slice(1)).get("key");
if (givenKey) {
  sessionStorage.setItem("key", givenKey);
  history.replaceState(null, "", location.pathname + location.search);
}
// The keys of messages that did not go through, by their text.
const unanswered = new Map();
let opening = null;
let waiting = 0;
let resuming = false;

function keep(opened) {
  session = opened;
  sessionStorage.setItem("session", JSON.stringify(opened));
  download.hidden = erase.hidden = !opened;
}

async function call(method, path, body, headers = {}) {
  const bearer = session?.token ?? sessionStorage.getItem("key");
  const response = await fetch(`v1/sessions${path}`, {
    method,
    body: body && JSON.stringify(body),
    headers: {
      "Content-Type": "application/json",
      ...(bearer && { Authorization: `Bearer ${bearer}` }),
      ...headers,
    },
  });
  if (response.status === 404) keep(null);
  if (!response.ok) throw new Error(response.statusText, { cause: await response.json() });
  return response.status === 204 ? null : response.json();
}

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function bubble(speaker, className, paragraphs) {
  const article = Object.assign(document.createElement("article"), { className });
  add(article, "h3", speaker, "unseen");
  for (const paragraph of paragraphs) add(article, "p", paragraph).dir = "auto";
  return article;
}

function showMessage(text) {
  return log.appendChild(bubble(words.you, "own", [text]));
}

function showAnswer(answer) {
  const article = bubble(words.handrail, answer.route, answer.reply.split("\n\n"));
  article.lang = answer.language;
  if (answer.evidence.length) {
    const details = add(article, "details");
    add(details, "summary", words.evidence);
    for (const { source, section, page, text } of answer.evidence) {
      const place = [source, section, page && words.page.replace("{n}", page)].filter(Boolean);
      const entry = add(details, "p");
      add(entry, "cite", place.join(" · "));
      add(entry, "span", `\n${text}`);
    }
  }
  log.appendChild(article).scrollIntoView({ block: "start" });
}

function countWaiting(change) {
  waiting += change;
  status.textContent = waiting ? words.working : "";
}

async function openSession() {
  opening ??= call("POST", "", { language, region: region.value || null });
  try {
    keep(await opening);
  } finally {
    opening = null;
  }
}

function complain(text) {
  error.textContent = text;
  scroll.scrollTop = scroll.scrollHeight;
}

// A message can be sent while another waits for its reply, since it may tell of danger.
async function submit(event) {
  event.preventDefault();
  const text = box.value.trim();
  if (resuming || !text) return;
  if ([...text].length > limit) return complain(words.too_long.replace("{n}", limit));
  // Sending the same text again reuses its key, so a turn whose reply was lost is not taken twice.
  const key = unanswered.get(text) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.delete(text);
  const shown = showMessage(text);
  box.value = "";
  countWaiting(1);
  complain("");
  try {
    if (!session) await openSession();
    const headers = { "Idempotency-Key": key };
    const body = { text, region: region.value || null };
    showAnswer(await call("POST", `/${session.id}/messages`, body, headers));
  } catch ({ cause }) {
    unanswered.set(text, key);
    if (cause?.reply) {
      // The log failed, and the person may be in danger.
      showAnswer({ reply: cause.reply, route: cause.route, language, evidence: [] });
      complain(words.unrecorded);
    } else {
      shown.remove();
      box.value = [text, box.value].filter(Boolean).join("\n");
      complain({ 401: words.no_key, 403: words.no_key, 429: words.busy }[cause?.status] ?? words.failed);
    }
  }
  countWaiting(-1);
}

async function downloadConversation() {
  try {
    const { turns } = await call("GET", `/${session.id}`);
    const parts = turns.map(({ text, answer: { reply, receipt } }) =>
      `${words.you}:\n${text}\n\n${words.handrail}:\n${reply}\n\n[${words.receipt} ${receipt.index}:${receipt.hash}]\n\n`);
    const href = URL.createObjectURL(new Blob(parts, { type: "text/plain;charset=utf-8" }));
    Object.assign(document.createElement("a"), { href, download: "conversation.txt" }).click();
    URL.revokeObjectURL(href);
  } catch {
    complain(words.download_failed);
  }
}

async function eraseConversation() {
  if (waiting || !confirm(words.confirm_erase)) return;
  try {
    await call("DELETE", `/${session.id}`);
  } catch {
    if (session) return complain(words.erase_failed);
  }
  keep(null);
  log.replaceChildren();
  complain("");
  status.textContent = words.erased;
  box.focus();
}

async function resume() {
  resuming = true;
  countWaiting(1);
  try {
    const transcript = await call("GET", `/${session.id}`);
    if (document.querySelector(`[data-region="${transcript.region}"]`)) region.value = transcript.region;
    for (const turn of transcript.turns) {
      showMessage(turn.text);
      showAnswer(turn.answer);
    }
  } catch {
    // The conversation is gone or out of reach; the next message will say which.
  }
  resuming = false;
  countWaiting(-1);
}

function showLines() {
  for (const list of document.querySelectorAll("[data-region]")) {
    list.hidden = list.dataset.region !== region.value;
  }
}

function nameRegions() {
  const names = new Intl.DisplayNames(language, { type: "region" });
  const chosen = region.value;
  const options = [...region.options].filter((option) => option.value);
  for (const option of options) option.textContent = names.of(option.value);
  region.append(...options.sort((a, b) => a.text.localeCompare(b.text, language)));
  region.value = chosen;
}

document.getElementById("compose").addEventListener("submit", submit);
download.addEventListener("click", downloadConversation);
erase.addEventListener("click", eraseConversation);
region.addEventListener("change", showLines);
box.addEventListener("focus", () => { help.open = false; });
box.addEventListener("keydown", (event) => {
  // While an input method is composing, Enter picks a character.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) submit(event);
});
help.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  help.open = false;
  help.querySelector("summary").focus();
});

nameRegions();
keep(session);
if (session) await resume();
showLines();
