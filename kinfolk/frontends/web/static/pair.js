// The front door on the network: it sends a paired device on to its own address, or pairs it.

const REMEMBERED = "kinfolk-path";
const form = document.querySelector("form");
const refusal = document.getElementById("refusal");

async function begin() {
  const code = new URLSearchParams(location.hash.slice(1)).get("pair");
  if (code) history.replaceState(null, "", "/");
  const path = localStorage.getItem(REMEMBERED);
  if (path && (await fetch(`${path}logo.svg`)).ok) return location.replace(path + location.hash);
  document.getElementById("open").hidden = location.protocol === "https:";
  form.hidden = false;
  form.code.value = code ?? "";
  (code ? form.device : form.code).focus();
}

async function pair(event) {
  event.preventDefault();
  const body = JSON.stringify({ code: form.code.value, name: form.device.value });
  form.querySelector("button").disabled = true;
  try {
    const response = await fetch("pair", { method: "POST", body });
    if (response.ok) {
      const { path } = await response.json();
      localStorage.setItem(REMEMBERED, path);
      return location.replace(path);
    }
    refusal.textContent = await response.text();
  } catch {
    refusal.textContent = "Kinfolk does not answer. Check that this device is on the home’s network.";
  }
  refusal.hidden = form.querySelector("button").disabled = false;
}

form.onsubmit = pair;
addEventListener("hashchange", begin);
begin();
