package logformat_test

import "testing"

func TestSDKTransport(t *testing.T) {
	request := func(id, target string) string {
		return structured(
			"Sending HTTP Request",
			fields{"tf_http_op_type": "request", "tf_http_trans_id": id, "tf_http_req_method": "POST", "tf_http_req_uri": target, "tf_http_req_body": "{}"},
		)
	}
	response := structured(
		"Received HTTP Response",
		fields{"tf_http_op_type": "response", "tf_http_trans_id": "1", "tf_http_res_status_code": 201, "Warning": []string{"x", "y"}, "tf_http_res_body": "[]"},
	)
	checkSamples(t, nil, map[string]sample{
		"paired by id":    {request("1", "/a?b=c") + request("2", "/b") + response, []string{"POST /a {} -> 201 x,y []", "POST /b {} -> 0"}},
		"the words alone": {structured("Sending HTTP Request", nil), nil},
	})
}
