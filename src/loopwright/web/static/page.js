// Keeps a page fresh. Every link and form works without this file.
"use strict";

const home = document.documentElement.dataset.home;
const byId = (id) => document.getElementById(id);
const lastSent = new Map();

// The token has bought a cookie, so it can leave the address bar and the history.
function tidyAddress() {
  const address = new URL(location.href);
  address.searchParams.delete("token");
  if (!address.pathname.startsWith(`${home}/`)) address.pathname = home + address.pathname;
  address.pathname = byId("main").dataset.path ?? address.pathname;
  history.replaceState(null, "", address);
}

function arrive() {
  for (const region of document.querySelectorAll("[data-live]")) lastSent.set(region.id, region.innerHTML);
  for (const box of document.querySelectorAll("[data-draft]")) box.value ||= sessionStorage.getItem(box.dataset.draft) ?? "";
  const read = byId("read");
  const markRead = () => fetch(read.action, { method: "POST", redirect: "manual" }).catch(() => {});
  if (read && document.hidden) document.addEventListener("visibilitychange", markRead, { once: true });
  else if (read) markRead();
}

// Swap in what the server sent, and keep what is unfolded and what has the focus.
function swap(old, fresh) {
  const name = (each) => `${each.tagName} ${each.getAttribute("href") ?? each.closest("[id]").id}`;
  const focused = old.contains(document.activeElement) && name(document.activeElement);
  for (const fold of fresh.querySelectorAll("details[id]")) fold.open = byId(fold.id)?.open ?? fold.open;
  old.replaceWith(fresh);
  const focusable = [fresh, ...fresh.querySelectorAll("a, button, summary, [tabindex]")];
  if (focused) focusable.find((each) => name(each) === focused)?.focus({ preventScroll: true });
}

function update(fresh) {
  const main = byId("main");
  const next = fresh.getElementById("main");
  if (next.dataset.version !== main.dataset.version) {
    // Nobody should approve a diff that was swapped under their eyes, or lose their words.
    if (!("running" in main.dataset)) {
      byId("changed").hidden = false;
      return;
    }
    swap(main, next);
    arrive();
  }
  byId("main").dataset.refresh = next.dataset.refresh;
  document.title = fresh.title;
  const selection = getSelection();
  for (const region of fresh.querySelectorAll("[data-live]")) {
    const old = byId(region.id);
    const isSelected = !selection.isCollapsed && selection.containsNode(old, true);
    if (lastSent.get(region.id) === region.innerHTML || isSelected) continue;
    lastSent.set(region.id, region.innerHTML);
    swap(old, region);
  }
}

let timer;
let isAsking = false;

async function refresh() {
  if (isAsking || document.hidden || !byId("main").dataset.refresh) return;
  isAsking = true;
  const html = await fetch(location.href).then((answer) => (answer.ok ? answer.text() : null)).catch(() => null);
  isAsking = false;
  byId("offline").hidden = html !== null;
  if (html) update(new DOMParser().parseFromString(html, "text/html"));
  plan();
}

function plan() {
  clearTimeout(timer);
  const seconds = byId("main").dataset.refresh;
  if (seconds) timer = setTimeout(refresh, seconds * 1000);
}

document.addEventListener("visibilitychange", refresh);
document.addEventListener("input", ({ target }) => {
  if (target.dataset.draft) sessionStorage.setItem(target.dataset.draft, target.value);
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  for (const box of form.querySelectorAll("[data-draft]")) sessionStorage.setItem("sent draft", box.dataset.draft);
});

// A draft is dropped only once the server has answered. A refusal brings the text back with it.
sessionStorage.removeItem(sessionStorage.getItem("sent draft"));
sessionStorage.removeItem("sent draft");
tidyAddress();
arrive();
plan();
