// "Show code" travels in the address, since pages opened from disk may share no storage.
{
  const box = document.querySelector("#show-code");
  const withChoice = (address, hidden) => {
    const [path, place] = address.split("#");
    return path.split("?")[0] + (hidden ? "?code=hidden" : "") + (place ? `#${place}` : "");
  };
  const passOn = (hidden) => {
    for (const link of document.querySelectorAll('a[href*=".html"]:not([href*=":"])')) {
      link.setAttribute("href", withChoice(link.getAttribute("href"), hidden));
    }
  };
  const hidden = new URLSearchParams(location.search).get("code") === "hidden";
  passOn(hidden);
  if (box) {
    box.checked = !hidden;
    box.addEventListener("change", () => {
      passOn(!box.checked);
      history.replaceState(history.state, "", withChoice(location.href, !box.checked));
    });
  }
}
