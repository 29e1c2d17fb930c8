// Gradio runs this once, with the result's `element`, its `props`, `watch` and `server.decide`.
const find = (selector) => element.querySelector(selector);
const painted = () => new Promise((done) => setTimeout(done));
let waiting = Promise.resolve(); // Clicks are answered in turn, each from the review that the last one left.

async function decide(action) {
  const review = find("#review").dataset.review;
  const answer = await server.decide({ review: JSON.parse(review), action });
  if (typeof answer !== "string") throw new Error("no answer");
  if (find("#review")?.dataset.review !== review) return; // A new text arrived meanwhile.
  props.value = answer;
  await painted();
  find(`[data-action="${action}"]`)?.focus({ preventScroll: true });
}

async function copy() {
  await navigator.clipboard.writeText(find("#edited").textContent);
  say("Copied");
}

function say(message) {
  find("#copied")?.replaceChildren(message);
}

element.addEventListener("click", ({ target }) => {
  const action = target.closest("[data-action]")?.dataset.action;
  if (action) {
    waiting = waiting.then(() => decide(action)).catch(() => say("No answer. Is editcl demo still running?"));
  } else if (target.matches(".more")) {
    target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
  } else if (target.id === "copy") {
    waiting = waiting.then(copy).catch(() => say("The browser refused. Select the result to copy it."));
  }
});

// A new text is read from its start, and the result keeps level with the edits.
watch("value", () => element.querySelectorAll(".pane").forEach((pane) => pane.scrollTo(0, 0)));

function keepLevel({ target }) {
  if (target.id !== "edits") return;
  const range = (pane) => pane.scrollHeight - pane.clientHeight;
  find("#outcome").scrollTop = (range(find("#outcome")) * target.scrollTop) / range(target);
}

element.addEventListener("scroll", keepLevel, { capture: true });

element.addEventListener("keydown", (event) => {
  if (["Enter", " "].includes(event.key) && event.target.matches("span[data-action]")) {
    event.preventDefault();
    event.target.click();
  }
});
