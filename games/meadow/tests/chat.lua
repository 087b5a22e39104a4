tellus.test("only those nearby hear what is said", function(t)
  local ann, bob, cy = t.join("Ann"), t.join("Bob"), t.join("Cy")
  cy.avatar.x = 40
  assert(t.send(ann, "say", { text = "Hello" }))
  t.equal(t.events(bob), {
    { name = "said", args = { hero = ann.avatar, name = "Ann", text = "Hello" } },
  })
  t.equal(t.events(cy), {})
end)

tellus.test("a hero must pause between lines", function(t)
  local ann = t.join("Ann")
  assert(t.send(ann, "say", { text = "One" }))
  t.equal({ t.send(ann, "say", { text = "Two" }) }, { false, "You are talking too fast." })
  t.wait(0.5)
  assert(t.send(ann, "say", { text = "Two" }))
end)
