MODE := Auto

deploy:
	helm upgrade --install make ./chart \
		--set mode=$(MODE)
