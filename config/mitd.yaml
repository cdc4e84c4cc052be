# The defaults. Copy this file, change it, and pass it as params_file:=. A launch argument wins over it.
# Those marked "live" also change at run time: ros2 param set /detector min_score 0.6

/**:
  ros__parameters:
    # Folder of targets. Empty: $MITD_LIBRARY, else ~/.local/share/mitd_ros/targets.
    library: ""
    # raw reads the image topic, compressed its /compressed.
    image_transport: raw
    # Seconds without a frame after which the silence is explained. Live.
    stall_timeout: 2.0
    # raw frames use camera_info's K and D, rectified ones its P. auto goes by a topic name like image_rect.
    geometry: auto

/**/detector:
  ros__parameters:
    # Configure and activate at the start. Turn it off under a lifecycle manager.
    autostart: true
    # Namespace of an enroller whose library is copied into this one, such as /base. Empty: none.
    mirror: ""

    # Follow targets from frame to frame. Off, each frame is searched anew. Live, as are the next six.
    tracking: true
    # Least score of a detection. Lower finds more hidden targets and risks false ones.
    min_score: 0.5
    # SIFT features described per 640x480 pixels. More finds smaller targets and takes longer.
    features: 1200
    # Failed hypotheses allowed per 640x480 pixels, and twice that until one succeeds.
    candidates: 32
    # Cores that a search uses.
    threads: 1
    # Seconds in which the tracker searches the whole frame for newcomers while it holds targets.
    search_period: 0.25
    # Seconds for which a lost target keeps its track id and its TF frame.
    memory: 1.5

    # Publish a TF frame for each pose. Live.
    publish_tf: true
    # What the TF frames' names start with. Empty: this node's namespace and name.
    frame_prefix: ""

    # The subscription follows the camera's QoS. To fix it instead, name the resolved topic:
    # qos_overrides:
    #   /camera/image_raw:
    #     subscription:
    #       reliability: best_effort
