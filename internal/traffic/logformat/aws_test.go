package logformat_test

import "testing"

func TestAWS(t *testing.T) {
	exchange := func(nameField, name, sent, answered string) string {
		return structured("HTTP Request Sent", fields{"tf_req_id": "1", nameField: name, "http.method": "POST", "http.url": "http://127.0.0.1/", "http.request.body": sent}) +
			structured("HTTP Response Received", fields{"tf_req_id": "1", nameField: name, "http.status_code": 200, "http.response.header.warning": "x", "http.response.body": answered})
	}
	const cut = "\n[truncated...]"
	checkSamplesOfProvider(t, "aws", nil, map[string]sample{
		"aws 4": {exchange("aws.operation", "CreateQueue", "Action=A\n", "<a/>\n"), []string{"POST CreateQueue Action=A -> 200 x <a/>"}},
		"aws 6": {exchange("rpc.method", "SQS/GetQueueUrl", "{}\n", "{}\n"), []string{"POST GetQueueUrl {} -> 200 x {}"}},
		"long lines are whole": {
			exchange("rpc.method", "S/A", "Action=A&B=c"+cut, "<?xml version=\"1.0\"?>\n<a x=\"y\"><b/></a>"+cut) + exchange("rpc.method", "S/A", "{}"+cut, ""),
			[]string{`POST A Action=A&B=c -> 200 x <?xml version="1.0"?> <a x="y"><b/></a>`, "POST A {} -> 200 x"},
		},
		"lines were left out": {exchange("rpc.method", "S/A", `{"a":`+cut, "<a>\n<b>1</b>"+cut), []string{`POST A {"a":… -> 200 x <a> <b>1</b>…`}},
		"an object's content": {exchange("rpc.method", "S3/PutObject", "[Redacted: 3 bytes]", ""), []string{"POST PutObject … -> 200 x"}},
	})
}
