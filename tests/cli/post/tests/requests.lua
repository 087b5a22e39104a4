local SHOP = "https://shop.example"

tellus.test("an allowed host is known however it is spelt", function(t)
  for given, sent in pairs {
    ["HTTPS://SHOP.example:443"] = SHOP .. "/",
    [SHOP .. "?to=a@b/../c"] = SHOP .. "/?to=a@b/../c",
    [SHOP .. "/.well-known/.../a..b"] = SHOP .. "/.well-known/.../a..b",
    ["http://[::1]:8080/x"] = "http://[::1]:8080/x",
  } do
    tellus.request { url = given }
    t.equal(t.requests()[1].url, sent)
    t.reply(t.requests()[1])
  end
end)

---@param request table
---@param words string
---@param ... any
local function refused(request, words, ...)
  local ok, message = pcall(tellus.request, request, ...)
  assert(not ok and message:find(words, 1, true), ("%s: %s"):format(request.url, message))
end

tellus.test("a URL that only looks allowed is refused", function(t)
  for url, words in pairs {
    ["http://shop.example/"] = "has not allowed http://shop.example",
    [SHOP .. ":444/"] = "has not allowed",
    [SHOP .. ".other.example/"] = "has not allowed",
    [SHOP .. "./"] = "has not allowed",
    ["https://a.shop.example/"] = "has not allowed",
    [SHOP .. "@other.example/"] = "and nothing else",
    [SHOP .. ":443@other.example/"] = "and nothing else",
    ["https://other.example#@shop.example/"] = "and nothing else",
    [SHOP .. "\\.other.example/"] = "and nothing else",
    [SHOP .. "%2eother.example/"] = "and nothing else",
    [SHOP .. "\0.other.example/"] = "and nothing else",
    [SHOP .. "。other.example/"] = "and nothing else",
    [SHOP .. ":4294967739/"] = "and nothing else",
    [SHOP .. ":/"] = "and nothing else",
    ["https:///shop.example/"] = "and nothing else",
    ["http://[::1:8080/"] = "and nothing else",
    [" " .. SHOP] = "starts with https://",
    ["gopher://shop.example/"] = "starts with https://",
    [SHOP .. "/a b"] = "0x20 written as %20",
    [SHOP .. "/a\r\nb"] = "0x0D written as %0D",
    [SHOP .. "/a/../b"] = "no . or ..",
    [SHOP .. "/%2E%2e?b"] = "no . or ..",
    [SHOP .. "/" .. ("a"):rep(8192)] = "at most 8192 bytes",
  } do
    refused({ url = url }, words)
  end
  t.equal(t.requests(), {})
end)

tellus.test("a request that makes no sense, or is too large, says why", function(t)
  refused({}, "needs a url")
  refused({ url = SHOP, header = {} }, "did you mean 'headers'")
  refused({ url = SHOP, method = "CONNECT" }, "method must be GET")
  refused({ url = SHOP, method = "GET", body = "" }, "a GET has no body")
  refused({ url = SHOP, body = "", json = {} }, "not both")
  refused({ url = SHOP, body = {} }, "body must be a string")
  refused({ url = SHOP, body = ("a"):rep(2 ^ 20 + 1) }, "at most 1048576 bytes")
  refused({ url = SHOP, timeout = 121 }, "at most 120 seconds")
  refused({ url = SHOP, timeout = 0 }, "above 0")
  refused({ url = SHOP, query = { a = ("é"):rep(2000) } }, "at most 8192 bytes")
  refused({ url = SHOP, headers = { "A: b" } }, "a name in headers must be a string")
  refused({ url = SHOP, headers = { ["A: b"] = "c" } }, "a header's name")
  refused({ url = SHOP, headers = { A = "b\nC: d" } }, "line break")
  refused({ url = SHOP, headers = { A = "b\0" } }, "control character")
  refused({ url = SHOP, headers = { A = ("b"):rep(65536) } }, "at most 65536 bytes")
  for _, name in ipairs { "HOST", "Content-Length", "transfer-encoding", "Proxy-Connection" } do
    refused({ url = SHOP, headers = { [name] = 1 } }, "is the server's to set")
  end
  refused({ url = SHOP }, "did you mean 'redeemed'", "redeemd")
  refused({ url = SHOP }, "request.data.f: a function", "redeemed", { f = print })
  t.equal(t.requests(), {})
  for _ = 1, 4096 do
    tellus.request { url = SHOP }
  end
  refused({ url = SHOP }, "at most 4096 requests")
end)
