package flow

// A DecoyUse is a decoy found in a request's URL or headers.
type DecoyUse struct {
	Name    string // what the person calls the credential, such as "GH_TOKEN"
	Belongs bool   // the request is going where the real credential may go
}

// Credentials describes how a request authenticates.
type Credentials struct {
	Decoys []DecoyUse
	// Foreign is a short fingerprint of the credentials in the request that are
	// not decoys, or "" if there are none.
	Foreign string
}
