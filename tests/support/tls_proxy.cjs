// TLS in front of a plain gRPC server, for those who give the API key. Arguments: key, certificate, API key, upstream.
const fs = require("node:fs");
const http2 = require("node:http2");
const [key, cert, apiKey, upstream] = process.argv.slice(2);

const behind = http2.connect(`http://${upstream}`);
const server = http2.createSecureServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) });
server.on("stream", (asked, headers) => {
  asked.on("error", () => {});
  if (headers.authorization !== `Bearer ${apiKey}`) {
    const refusal = { "content-type": "application/grpc", "grpc-status": "16", "grpc-message": "wrong key" };
    return asked.respond(refusal, { endStream: true });
  }
  const { authorization, ...rest } = headers;
  const passed = behind.request({ ...rest, ":scheme": "http" });
  let trailers = {};
  passed.on("error", () => asked.close());
  passed.on("trailers", (found) => (trailers = found));
  passed.on("response", (answer) => {
    if (asked.closed || asked.destroyed) return;
    if (answer["grpc-status"]) return asked.respond(answer, { endStream: true });
    asked.respond(answer, { waitForTrailers: true });
    passed.pipe(asked);
  });
  asked.on("wantTrailers", () => asked.sendTrailers(trailers));
  asked.on("close", () => passed.close(http2.constants.NGHTTP2_CANCEL));
  asked.pipe(passed);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
