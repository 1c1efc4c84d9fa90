const events = document.querySelectorAll(".event");
const chips = document.querySelectorAll(".chips button");

function showOnly(kind) {
  for (const chip of chips) chip.setAttribute("aria-pressed", chip.dataset.kind === kind);
  for (const event of events) event.hidden = kind !== "" && event.dataset.kind !== kind;
}
for (const chip of chips) chip.addEventListener("click", () => showOnly(chip.dataset.kind));

// Events can be a pixel wide, so a click anywhere on a timeline goes to the nearest one.
for (const timeline of document.querySelectorAll(".timeline")) {
  timeline.addEventListener("click", (click) => {
    const distance = (link) => {
      const box = link.getBoundingClientRect();
      return Math.max(box.left - click.clientX, click.clientX - box.right);
    };
    const link = click.target.closest("a") ?? [...timeline.querySelectorAll("a")].sort((a, b) => distance(a) - distance(b))[0];
    if (!link) return;
    click.preventDefault();
    showOnly("");
    location.hash = link.hash;
    document.querySelector(link.hash).scrollIntoView();
  });
}

// Only the previews on screen hold a decoder, so that hundreds of them stay light.
const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
const watcher = new IntersectionObserver((entries) => {
  for (const { target: video, isIntersecting } of entries) {
    if (isIntersecting) {
      Object.assign(video, { autoplay: !still, controls: still, src: video.dataset.source });
    } else if (video.src) {
      video.removeAttribute("src");
      video.load();
    }
  }
});
for (const video of document.querySelectorAll("video")) watcher.observe(video);
