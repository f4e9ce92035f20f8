// A table, equation or picture that is wider than the screen scrolls by itself: let the keyboard reach it.
const overflow = new ResizeObserver(() => {
  for (const box of document.querySelectorAll(".table, .equation, pre.output, .picture")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});
overflow.observe(document.querySelector("main"));

// On a phone a figure is either legible or whole. It starts legible, and a tap changes that.
for (const picture of document.querySelectorAll(".chapter .picture")) {
  const button = Object.assign(document.createElement("button"), { className: "resize" });
  const show = (whole) => {
    picture.classList.toggle("whole", whole);
    button.textContent = whole ? "Tap to enlarge" : "Scroll for the rest, or tap to see it whole";
  };
  show(false);
  picture.after(button);
  for (const target of [picture, button]) {
    target.addEventListener("click", () => button.offsetParent && show(!picture.matches(".whole")));
  }
}
