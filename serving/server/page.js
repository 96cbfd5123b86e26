// The user's text enters the page only as text nodes, so markup in it stays text.
const TIMEOUT_SECONDS = 30;
const SHOWN_ROWS = 8;
// As in the reports: a word needs this contribution for full colour, even if it is the strongest.
const FULL_CONTRIBUTION = 0.5;
const NOTABLE_STRENGTH = 0.2;
const NO_WORDS = "Type a text first: there is no word here to read.";

const element = (id) => document.getElementById(id);
let pending = null; // The AbortController of the one request whose reply is still wanted.

function tag(name, ...children) {
  const made = document.createElement(name);
  children.forEach((child) => made.append(child));
  return made;
}

// Rounding must not turn a doubt into a certainty.
function percent(share) {
  const rounded = (100 * share).toFixed(1);
  return `${{ "100.0": ">99.9", "0.0": "<0.1" }[rounded] ?? rounded}%`;
}

function marked(text, words, decorate) {
  const characters = Array.from(text); // Offsets count code points, not UTF-16 units.
  const between = (start, end) => characters.slice(start, end).join("");
  const fragment = document.createDocumentFragment();
  let position = 0;
  words.forEach((word, index) => {
    const mark = tag("mark", between(word.start, word.end));
    mark.className = "toward";
    decorate(mark, word, index);
    fragment.append(between(position, word.start), mark);
    position = word.end;
  });
  fragment.append(between(position));
  return fragment;
}

function paint(mark, strength) {
  mark.style.setProperty("--strength", strength);
  mark.classList.toggle("notable", strength >= NOTABLE_STRENGTH);
}

function showFigures(headers, rows) {
  const table = (some) => {
    const made = tag("table", tag("tr", ...headers.map((header) => tag("th", header))));
    some.forEach((row) => made.append(tag("tr", ...row.map((cell) => tag("td", tag("bdi", cell))))));
    return made;
  };
  const rest = rows.slice(SHOWN_ROWS);
  element("figures").replaceChildren(table(rows.slice(0, SHOWN_ROWS)));
  if (rest.length) element("figures").append(tag("details", tag("summary", `and ${rest.length} more`), table(rest)));
}

// Pointing at an output word, or reaching it with Tab, colours the source words it attended to.
function showOutput(text, prediction) {
  const [alignment, sourceWords, outputWords] = [prediction.alignment, prediction.source_words, prediction.output_words].map((json) => JSON.parse(json));
  if (!sourceWords.length) return reset({ status: NO_WORDS });
  const source = marked(text, sourceWords, () => {});
  const marks = Array.from(source.querySelectorAll("mark"));
  const attend = (line) => marks.forEach((mark, index) => paint(mark, line?.[index] ?? 0));
  attend();
  element("label").replaceChildren(marked(prediction.output, outputWords, (mark, _, index) => {
    mark.tabIndex = 0;
    mark.className = "written";
    mark.onmouseenter = mark.onfocus = () => attend(alignment[index]);
  }));
  element("words").replaceChildren(source);
  element("note").textContent = (prediction.truncated ? "The source or the output was cut short. " : "") + "Point at a word of the output, or reach it with Tab, to see the source words behind it.";
  showFigures(["Output word", "Attended most to", "Attention"], alignment.map((line, index) => {
    const most = Math.max(...line);
    return [outputWords[index].text, sourceWords[line.indexOf(most)].text, percent(most)];
  }));
}

function showLabel(text, prediction) {
  const evidence = JSON.parse(prediction.evidence);
  if (!evidence.length) return reset({ status: NO_WORDS });
  const labels = prediction.labels ? JSON.parse(prediction.labels) : [prediction.label];
  const named = labels.flatMap((label, index) => [
    index ? ", " : "",
    tag("bdi", label),
    ` (${percent(prediction.probabilities[prediction.classes.indexOf(label)])})`,
  ]);
  element("label").replaceChildren(prediction.abstained ? "Not sure: " : "", ...(labels.length ? named : ["No label"]));

  const size = (word) => Math.abs(word.contribution);
  const strongest = [...evidence].sort((one, other) => size(other) - size(one));
  const full = Math.max(size(strongest[0]), FULL_CONTRIBUTION);
  element("words").replaceChildren(marked(text, evidence, (mark, word) => {
    if (word.contribution < 0) mark.className = "against";
    paint(mark, (size(word) / full).toFixed(3));
  }));
  const signed = (value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(3);
  showFigures(["Word", "Contribution", "Attention"], strongest.map((word) => [word.text, signed(word.contribution), word.attention.toFixed(3)]));

  element("note").replaceChildren();
  if (prediction.rule) element("note").append("Decided by the binding entry ", tag("bdi", prediction.rule), ". ");
  if (prediction.unfamiliar) element("note").append("This is unlike the training texts. ");
  if (prediction.labels) element("note").append("The colours are for ", tag("bdi", prediction.label), ". ");
  if (prediction.truncated) element("note").append(`The model read only the first ${evidence.length} words.`);
}

// Takes down the answer, and gives up on any that is on its way.
function reset({ status = "", error = "" } = {}) {
  pending?.abort();
  pending = null;
  element("result").hidden = true;
  element("status").textContent = status;
  element("error").textContent = error;
}

async function ask(text, signal) {
  const body = JSON.stringify({ signature_name: "explain", instances: [text] });
  const response = await fetch("v1/models/sana:predict", { method: "POST", body, signal }).catch(() => {
    throw new Error("The server did not answer. Is sana serve still running?");
  });
  const reply = await response.json().catch(() => null);
  if (reply?.predictions?.[0]) return reply.predictions[0];
  throw new Error(reply?.error || `The server's reply (status ${response.status}) held no answer. Try again.`);
}

async function explain() {
  const text = element("text").value;
  if (!/[^\p{Z}\p{Cc}\p{Cf}]/u.test(text)) return reset({ status: NO_WORDS });
  reset({ status: "Waiting for the model…" });
  const request = (pending = new AbortController());
  setTimeout(() => {
    if (request === pending) reset({ error: `Timed out: no answer came in ${TIMEOUT_SECONDS} seconds. Try again, or shorten the text.` });
  }, 1000 * TIMEOUT_SECONDS);
  let prediction;
  try {
    prediction = await ask(text, request.signal);
  } catch (error) {
    if (request === pending) reset({ error: error.message });
    return;
  }
  if (request !== pending) return;
  reset();
  element("result").hidden = false;
  element("key").hidden = "output" in prediction;
  try {
    ("output" in prediction ? showOutput : showLabel)(text, prediction);
  } catch {
    reset({ error: "The server's answer could not be read. Reload this page." });
  }
}

element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  explain();
});
element("text").addEventListener("input", () => reset());
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) explain();
});
