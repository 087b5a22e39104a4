tellus.test("a test reads requests, and gives each its outcome", function(t)
  local ann = t.join("Ann")
  for _, case in ipairs {
    { { json = { gems = 5 } }, { gems = 5 } },
    { { status = 402, body = "pay" }, 402 },
    { { error = "too_large" }, "too_large" },
  } do
    assert(t.send(ann, "redeem", { code = "X" }))
    local request = t.requests()[1]
    t.equal(request, {
      id = request.id,
      host = "shop",
      method = "POST",
      url = "https://shop.example/redeem",
      headers = { ["content-type"] = "application/json" },
      body = '{"code":"X"}',
    })
    t.reply(request, case[1])
    t.equal(ann.data.outcome, case[2])
    t.equal(t.requests(), {})
    assert(select(2, pcall(t.reply, request)):find("is not waiting for a reply"))
  end
end)

tellus.test("a request that is left alone times out, even after its player has gone", function(t)
  local ann, bob = t.join("Ann"), t.join("Bob")
  assert(t.send(bob, "redeem", { code = "X" }))
  assert(t.send(ann, "redeem", { code = "X" }))
  t.leave(bob)
  t.step(199)
  t.equal(ann.data.outcome, nil)
  t.step()
  t.equal(ann.data.outcome, "timeout")
end)

tellus.test("a test is the backend, and no player is", function(t)
  local ann = t.join("Ann", 7)
  t.equal({ t.backend("whois", { account = 7 }) }, { true, { name = "Ann" } })
  assert(select(2, pcall(t.send, ann, "whois")):find("there is no command 'whois'"))
  t.leave(ann)
  t.equal({ t.backend("whois", { account = 7 }) }, { false, "away" })
  t.equal({ t.backend("whois", { account = 8 }) }, { false, "away" })
end)
