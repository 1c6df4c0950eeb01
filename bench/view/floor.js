// The least that a served timeline can do for a key: one request, and one picture of the window.
import { once } from "node:events";
import { createServer } from "node:http";

const PAGE = `<!DOCTYPE html><body style="margin:0"><main><canvas></canvas></main><script>
  const [main, canvas] = document.querySelectorAll("main, canvas");
  const image = new ImageData(canvas.width = innerWidth, canvas.height = innerHeight - 8);
  let shade = 0;
  async function draw() {
    main.ariaBusy = "true";
    await (await fetch("/pages", { method: "POST" })).arrayBuffer();
    requestAnimationFrame(() => {
      image.data.fill(shade = (shade + 40) % 256);
      canvas.getContext("2d").putImageData(image, 0, 0);
      main.ariaBusy = "false";
    });
  }
  addEventListener("keydown", draw);
  draw();
</script>`;

export async function startFloor() {
  const server = createServer((request, response) => {
    response.setHeader("Content-Type", "text/html");
    response.end(request.method === "GET" ? PAGE : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${port}/`, stop };
}
