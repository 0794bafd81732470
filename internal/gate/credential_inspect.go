package gate

// inspectCredentials fills in how the request authenticates, and which decoys it holds.
func (g *Gate) inspectCredentials(x *exchange) {
	x.facts.Credentials = g.Vault.Inspect(x.request)
}
