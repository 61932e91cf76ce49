// A webhook's receiver on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Keeps the messages that it accepts, and refuses all while `isDown`. */
export async function startReceiver(t) {
  const receiver = { messages: [], refused: 0, isDown: false };
  const listener = createServer(async (request, response) => {
    const message = await json(request);
    if (receiver.isDown) receiver.refused++;
    else receiver.messages.push(message);
    response.writeHead(receiver.isDown ? 500 : 200).end();
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close());
  receiver.args = ["--webhook", `http://127.0.0.1:${listener.address().port}/hook/secret-path`];
  return receiver;
}
