// The Host check, the cross-site rule, tokens, signing in, and life behind a proxy.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { output, run, scratch } from "../support/cli.mjs";
import { needsNamespaces, rawStatus, tinyFile, tinyTrace } from "../support/daemon.mjs";
import { eventually, serverFor, startServer } from "../support/server.mjs";

const TOKEN = "a-token-for-the-tests";
const withToken = (...args) => ({ args, env: { PERFDECK_TOKEN: TOKEN }, token: TOKEN });
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const token = (server, ...args) => output(["token", ...args, "--data", server.data]).trim();

async function routesOf(server) {
  const { paths } = await server.get("/api/openapi.json");
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.keys(operations).map((method) => `${method.toUpperCase()} ${path}`),
  );
}

/** The routes that a caller with these headers is not refused with `status`. */
async function reachable(server, headers, status) {
  const found = [];
  for (const route of await routesOf(server)) {
    const line = route.replaceAll(/\{\w+\}/g, "x");
    if ((await rawStatus(server, line, headers)) !== status) found.push(route);
  }
  return found.sort();
}

const SIGNING = ["DELETE /api/session", "POST /api/session"];
const writes = (routes) => routes.filter((route) => !route.startsWith("GET"));

test("no route answers to a foreign host name, and none takes a cross-site write", async (t) => {
  const server = await serverFor(t, { args: ["--allow-host", "Desk.example"] });
  assert.deepEqual(await reachable(server, { Host: "other.example:7070" }, 403), []);
  for (const Host of ["localhost:1", "127.0.0.1", "[::1]:7070", "desk.EXAMPLE"]) {
    assert.equal(await rawStatus(server, "GET /api/reports", { Host }), 200, Host);
  }
  assert.equal(await rawStatus(server, "GET /", { Host: "127.0.0.1.example" }), 403);
  assert.equal(await rawStatus(server, "GET /", { Host: "localhost/x" }), 400);
  const foreign = [{ "Sec-Fetch-Site": "same-site" }, { Origin: "null" }];
  for (const headers of [...foreign, { Origin: "http://localhost:3000" }]) {
    assert.deepEqual(writes(await reachable(server, headers, 403)), []);
  }
  for (const headers of [{ "Sec-Fetch-Site": "same-origin" }, { Origin: "http://localhost" }]) {
    assert.equal(await rawStatus(server, "DELETE /api/reports/x", headers), 404);
  }
});

test("without a token only the page, its sign-in and the health check are open", async (t) => {
  const server = await serverFor(t, withToken("--require-token"));
  const open = ["GET /", "GET /api/session", "GET /app.css", "GET /app.js", "GET /healthz"];
  for (const headers of [{}, bearer("wrong")]) {
    assert.deepEqual(await reachable(server, headers, 401), ["DELETE /api/session", ...open]);
  }
  const readOnly = bearer(token(server, "add", "viewer", "--read-only"));
  assert.deepEqual(writes(await reachable(server, readOnly, 403)), SIGNING);
  assert.equal(await rawStatus(server, "GET /api/reports", readOnly), 200);
  const { headers } = await server.request("/");
  assert.match(headers.get("content-security-policy"), /^default-src 'none'; script-src 'self';/);
});

test("anonymous reading opens no write, and keeps the Host check", async (t) => {
  const server = await serverFor(t, withToken("--require-token", "--anonymous-read"));
  assert.deepEqual(writes(await reachable(server, {}, 401)), ["DELETE /api/session"]);
  assert.equal(await rawStatus(server, "GET /api/reports"), 200);
  assert.equal(await rawStatus(server, "GET /api/reports", { Host: "other.example" }), 403);
});

test("a browser signs in once, until it signs out or the token is revoked", async (t) => {
  const server = await serverFor(t, { args: ["--require-token"] });
  const secret = token(server, "add", "ada");
  const session = (method, more) => server.request("/api/session", { method, ...more });
  const signIn = async () => {
    const cookie = (await session("POST", { json: { token: secret } })).headers.get("set-cookie");
    assert.match(cookie, /; HttpOnly; SameSite=Strict$/);
    return { cookie: cookie.split(";")[0] };
  };
  const status = async (headers) => (await server.request("/api/reports", { headers })).status;
  const [first, second] = [await signIn(), await signIn()];
  assert.equal((await session("GET", { headers: first })).json.name, "ada");
  await session("DELETE", { headers: first });
  assert.deepEqual([await status(first), await status(second)], [401, 200]);

  await server.request(`/api/reports?token=${secret}`, { headers: bearer(secret) });
  await eventually(() => / ada GET \/api\/reports 200 /.test(server.log));
  const files = readdirSync(server.data).filter((name) => name.startsWith("catalogue"));
  const kept = files.map((name) => readFileSync(join(server.data, name), "latin1")) + server.log;
  assert.ok(!kept.includes(secret) && !kept.includes(second.cookie.split("=")[1]));

  assert.match(token(server, "list"), /ada +read-write/);
  assert.equal(run(["token", "add", "ada", "--data", server.data]).status, 2);
  token(server, "revoke", "ada");
  assert.deepEqual([await status(second), await status(bearer(secret))], [401, 401]);
});

test("the first start makes a token, and shows it only then", async (t) => {
  const options = { args: ["--public-url", "https://tools.example"], data: scratch() };
  const first = await startServer(options);
  await first.stop();
  const again = await serverFor(t, { ...options, token: /pd_\w+/.exec(first.output)[0] });
  assert.doesNotMatch(again.output, /pd_/);
  assert.match((await again.upload(tinyFile())).url, /^https:\/\/tools\.example\/#\/reports\//);
  const signedIn = await again.request("/api/session", {
    method: "POST",
    json: { token: again.token },
  });
  assert.match(signedIn.headers.get("set-cookie"), /; Secure$/);
});

test("an address beyond loopback requires tokens", needsNamespaces, async (t) => {
  // Its network is private, so nothing can reach it.
  const server = await serverFor(t, { args: ["--listen", ":7070"], wrapper: ["unshare", "-rn"] });
  assert.match(server.output, /token "first".*pd_/);
});

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((done) => probe.close(done));
  return port;
}

const NGINX = ["nginx", "/usr/sbin/nginx"].find((path) => spawnSync(path, ["-v"]).status === 0);

function startNginx(t, port, upstream) {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const folder = scratch({
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
      http {
        access_log off; ${temporary.map((kind) => `${kind}_temp_path ${kind};`).join(" ")}
        server {
          listen 127.0.0.1:${port};
          location /team/perf/ {
            proxy_pass ${upstream};
            proxy_http_version 1.1;
            proxy_request_buffering off;
            client_max_body_size 0;
          }
        }
      }`,
  });
  const nginx = spawn(NGINX, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    stdio: "ignore",
  });
  t.after(() => nginx.kill());
}

for (const [form, ending] of Object.entries({ keeps: "", strips: "/" })) {
  const skip = NGINX ? false : "nginx is not installed";
  test(`it works behind an nginx that ${form} the path prefix`, { skip }, async (t) => {
    const port = await freePort();
    const origin = `http://127.0.0.1:${port}`;
    const base = `${origin}/team/perf`;
    const server = await serverFor(t, withToken("--public-url", `${base}/`));
    startNginx(t, port, server.url + ending);
    Object.assign(server, { url: base, token: undefined });
    await eventually(() => server.get("/healthz").catch(() => null));

    const script = /src="([^"]+)"/.exec((await server.request("/")).text)[1];
    assert.equal((await fetch(new URL(script, `${base}/`), { method: "HEAD" })).status, 200);
    const large = { method: "PUT", body: tinyTrace({ launches: 20_000 }) };
    assert.equal((await server.request("/upload/t.json", large)).status, 401);
    const signIn = { method: "POST", json: { token: TOKEN }, headers: { origin } };
    const cookie = (await server.request("/api/session", signIn)).headers.get("set-cookie");
    assert.match(cookie, /; Path=\/team\/perf\/;/);
    const headers = { origin, cookie: cookie.split(";")[0] };
    const { json, headers: replied } = await server.request("/upload/t.json", {
      ...large,
      headers,
    });
    assert.equal(json.url, `${base}/#/reports/${json.id}`);
    assert.equal((await (await fetch(replied.get("location"), { headers })).json()).id, json.id);
  });
}
