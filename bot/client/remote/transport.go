package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"sayso/bot/api"
	"sayso/bot/client"
)

// dialLimit is what each ordinary check costs while the server's address leads nowhere.
const dialLimit = 2 * time.Second

// Transport is the client.Transport to a server.
type Transport struct {
	url     string
	headers http.Header
	// A round tripper follows no redirect, which could carry the token elsewhere.
	http *http.Transport
}

// NewTransport checks the login's form, and makes no connection yet.
func NewTransport(l Login) (*Transport, error) {
	address, err := ParseURL(l.URL)
	if err != nil {
		return nil, err
	}
	secure := &tls.Config{}
	if l.CA != "" {
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM([]byte(l.CA)) {
			return nil, errors.New("the CA file holds no certificate; give one in PEM form, which starts with -----BEGIN CERTIFICATE-----")
		}
	}
	machine, _ := os.Hostname() // only shown
	return &Transport{
		url: address,
		headers: http.Header{
			"Authorization": {"Bearer " + l.Token}, "Content-Type": {"application/json"}, api.MachineHeader: {url.QueryEscape(machine)},
		},
		// This speaks HTTP/1.1, where a call that is given up takes its connection to a frozen replica with it.
		http: &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialLimit}).DialContext, TLSClientConfig: secure},
	}, nil
}

// Post implements client.Transport. A proxy's own answer counts as a lost connection, not as the server's word.
func (t *Transport) Post(ctx context.Context, path string, body []byte) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = t.headers
	response, err := t.http.RoundTrip(request)
	if err != nil {
		return 0, nil, t.explain(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, api.MaxBody))
	switch {
	case err != nil:
		return 0, nil, t.explain(err)
	case response.StatusCode == http.StatusOK && json.Valid(reply), isAPIError(reply):
		return response.StatusCode, reply, nil
	case bytes.Contains(reply, []byte("HTTP request to an HTTPS server")):
		return 0, nil, fmt.Errorf("%s speaks TLS; log in with https://", t.url)
	}
	return 0, nil, fmt.Errorf("%s answered with HTTP status %d, and not as sayso does; check the address, and that sayso runs behind its proxy", t.url, response.StatusCode)
}

func isAPIError(reply []byte) bool {
	var failure api.Error
	return json.Unmarshal(reply, &failure) == nil && failure.Message != ""
}

func (t *Transport) explain(err error) error {
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return unreached{fmt.Errorf("the certificate of %s is not trusted; if your team has its own authority, use `sayso login --ca FILE`", t.url)}
	}
	if _, invalid := errors.AsType[*tls.CertificateVerificationError](err); invalid {
		return unreached{fmt.Errorf("the certificate of %s is not valid; renew it, or log in with the name that it has (%w)", t.url, err)}
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return unreached{fmt.Errorf("%s does not speak TLS; set tls_cert and tls_key there, or log in to its proxy", t.url)}
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && (failure.Op == "dial" || failure.Op == "proxyconnect") {
		return unreached{fmt.Errorf("the sayso server %s cannot be reached; check the network, and that it runs (%w)", t.url, err)}
	}
	return fmt.Errorf("the sayso server %s did not answer; look at its log (%w)", t.url, err)
}

// unreached is the failure of a call that no daemon has seen.
type unreached struct{ error }

func (unreached) Is(target error) bool { return target == client.ErrNotRunning }
