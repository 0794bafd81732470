package flow

// A DecoyUse is a decoy found in a request.
type DecoyUse struct {
	Name    string // what the person calls the credential, such as "GH_TOKEN"
	Belongs bool   // the request is going where the real credential may go
}

// Credentials describes how a request authenticates.
type Credentials struct {
	// Decoys lists those in the URL and headers, and those in the body that do not belong.
	Decoys []DecoyUse
	// Foreign is a short fingerprint of the credentials in the request that are neither
	// the user's nor issued by the service in this run, or "" if there are none.
	Foreign string
	// Held says that we hold the user's own credential for the target, so that a
	// foreign one is somebody else's. Without it there is no telling.
	Held bool
	// Unsearched says why the body could not be searched for decoys, if so.
	Unsearched error
	// Flowing says that the body had not ended. The rest is searched as it is sent.
	Flowing bool
	// Barred says why a credential may not be used for this, though the host is its own, if so.
	Barred string
	// NewLogin is the log-in that the request would store on the host, if any.
	NewLogin *NewLogin
}

// A NewLogin is one that was made in the sandbox. Its text is safe to print.
type NewLogin struct {
	Name     string // of the credential
	Account  string // as the server names it
	File     string // where it would be kept
	Replaces bool
}
