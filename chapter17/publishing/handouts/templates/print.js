// On paper, folded answers are open, and no link points into the printing computer's folders.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open], .folded)")];
  const local = [...document.querySelectorAll('a[href*=".html"]:not([href*="://"])')];
  const targets = local.map((link) => link.getAttribute("href"));
  folded.forEach((details) => (details.open = true));
  local.forEach((link) => link.removeAttribute("href"));
  const restore = () => {
    folded.forEach((details) => (details.open = false));
    local.forEach((link, i) => link.setAttribute("href", targets[i]));
  };
  addEventListener("afterprint", restore, { once: true });
});
